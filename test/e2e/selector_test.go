package e2e

import (
	"testing"
	"time"

	"github.com/kube-offhours/offhours/test/controlplane"
)

func TestSelectorFollowsLabels(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	ns.annotate(annotations{"offhours/asleep-until": instant(in(time.Hour)), "offhours/selector": "tier!=db"})
	// Once this one sleeps, the controller has seen the Namespace's annotations.
	ns.createDeployment("unlabelled", 1, annotations{"offhours/grace": "0"}).waitFor(0, asleep)
	deployment := controlplane.Deployment(ns.name, "web", 2, nil)
	deployment.Labels = map[string]string{"tier": "db"}
	web := ns.create(deployment)

	// Coming under an asleep-until that was set earlier is no reason to go down without notice.
	web.patch(`{"metadata": {"labels": {"tier": "web"}}}`)
	web.waitFor(2, held)
	ns.annotate(annotations{"offhours/asleep-until": instant(in(2 * time.Hour))})
	web.waitFor(0, asleep)

	web.patch(`{"metadata": {"labels": {"tier": "db"}}}`)
	web.waitFor(2, awake)
	web.waitForEvent("Woke", `its labels do not match offhours/selector "tier!=db" on its Namespace`)
}
