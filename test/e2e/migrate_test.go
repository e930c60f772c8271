package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// The workloads are as GoKubeDownscaler leaves them at night. One is adopted while offhours runs, and one while it does not.
func TestMigrateAdoptsAtNight(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	now := time.Now().UTC()
	tonight := "Mon-Sun " + now.Add(-2*time.Hour).Format("15:04") + "-" + now.Add(2*time.Hour).Format("15:04") + " UTC"
	own := ns.createDeployment("own", 1,
		annotations{"downscaler/downtime": tonight, "downscaler/downscale-replicas": "1", "downscaler/original-replicas": "4"})
	old := ns.createDeployment("old", 1, nil)
	migrate := func() (string, error) {
		return controlplane.Output(ns.Command(t.Context(), binary(t),
			"migrate", "--from=go-kube-downscaler", "--namespace="+ns.name, "--old-controller="+ns.name+"/old", "--apply"))
	}
	migrateOnceStopped := func() error {
		_, err := migrate()
		return err
	}

	if _, err := migrate(); err == nil || !strings.Contains(err.Error(), "kubectl scale deployment/old -n "+ns.name+" --replicas=0") {
		t.Fatalf("while the old controller runs, it ends with %v", err)
	}
	old.patch(`{"spec":{"replicas":0}}`)
	eventually(t, migrateOnceStopped)
	own.waitForEvent("Scheduled")

	ns.controller.stop()
	ns.annotate(annotations{"downscaler/downtime": tonight})
	heir := ns.createDeployment("heir", 0, annotations{"downscaler/original-replicas": "3"})
	eventually(t, migrateOnceStopped)
	if out, err := migrate(); err != nil || !strings.Contains(out, "Changed 0 objects") {
		t.Errorf("a further run ends with %v:\n%s", err, out)
	}
	for key := range heir.get().GetAnnotations() {
		if strings.Contains(key, "offhours") || strings.HasPrefix(key, "downscaler/") {
			t.Errorf("%s still has the annotation %s", heir, key)
		}
	}
	ns.controller.start()
	own.waitFor(1, asleep)
	heir.waitFor(0, asleep)

	ns.annotate(annotations{"offhours/awake-until": instant(in(time.Hour))})
	for workload, count := range map[*object]int64{own: 4, heir: 3} {
		workload.waitFor(count, awake)
		workload.waitForEvent("Woke", "awake-until")
		if woke, holds := workload.events("Woke"), workload.events("Held"); len(woke) != 1 || len(holds) > 0 {
			t.Errorf("%s was disturbed in the night: %q %q", workload, woke, holds)
		}
	}
}
