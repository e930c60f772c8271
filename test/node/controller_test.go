package node

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// watchController returns a check that, from now on, the controller has kept its lease, run without a restart, and passed
// every probe. The check also logs how close the lease came to being lost.
func (c cluster) watchController() (check func()) {
	c.t.Helper()
	home := c.home()
	state := func() string {
		c.t.Helper()
		return home.kubectl("get", "lease/offhours", "--output=jsonpath=leader: {.spec.holderIdentity}") + "\n" +
			home.kubectl("get", "pods", "--output=jsonpath=restarts: {.items[*].status.containerStatuses[0].restartCount}") + "\n" +
			home.kubectl("get", "events", "--field-selector=reason=Unhealthy", `--output=jsonpath={range .items[*]}{.count} × {.message}{"\n"}{end}`)
	}
	home.kubectl("wait", "--for=create", "lease/offhours", timeout)
	before := state()

	renewals, err := c.client.Watch(c.t.Context(), &coordinationv1.LeaseList{},
		client.InNamespace(home.name), client.MatchingFields{"metadata.name": controlplane.Installed})
	must(c.t, err)
	longestGap := make(chan time.Duration, 1)
	go func() {
		longest, last := time.Duration(0), time.Now()
		for range renewals.ResultChan() {
			longest, last = max(longest, time.Since(last)), time.Now()
		}
		longestGap <- max(longest, time.Since(last))
	}()

	return func() {
		c.t.Helper()
		renewals.Stop()
		c.t.Logf("the lease went at most %s without a renewal", (<-longestGap).Round(100*time.Millisecond))
		if after := state(); after != before {
			c.t.Errorf("the controller was disturbed. Before:\n%s\nAfter:\n%s", before, after)
		}
	}
}
