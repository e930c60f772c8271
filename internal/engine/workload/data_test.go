package workload

import (
	"strings"
	"testing"
)

func TestWhoseDataIsOnlyInItsPods(t *testing.T) {
	volumes := func(list string) string { return "template: {spec: {volumes: [" + list + "]}}" }
	const scratch, claim = "{name: a, emptyDir: {}}", "{name: b, persistentVolumeClaim: {claimName: b}}"
	const inPods, claimed = "{volumeSpec: {emptyDir: {}}}", "{volumeSpec: {persistentVolumeClaim: {}}}"
	for _, c := range []struct {
		kind, spec string
		isSpared   bool
	}{
		{"sts", volumes(scratch), true},
		{"sts", volumes("{name: a, ephemeral: {}}"), true},
		{"sts", volumes(scratch + "," + claim), false},
		{"sts", volumes(scratch) + ", volumeClaimTemplates: [{}]", false},
		{"sts", volumes("{name: a, configMap: {}}"), false},
		{"deployment", volumes(scratch), false},
		{"rollout", volumes(scratch), false},
		{"prom", "", true},
		{"prom", "storage: {emptyDir: {}, volumeClaimTemplate: {}}", true},
		{"prom", "storage: {volumeClaimTemplate: {}}", false},
		{"am", "storage: {ephemeral: {}}", true},
		{"ruler", "", true},
		{"promagent", "", false},
		{"pxc", "pxc: " + inPods, true},
		{"pxc", "pxc: " + claimed + ", proxysql: " + inPods, false},
		{"ps", "mysql: " + inPods, true},
		{"psmdb", "replsets: [" + claimed + "," + inPods + "]", true},
		{"psmdb", "replsets: [" + claimed + "]", false},
		{"psmdb", "sharding: {enabled: true, configsvrReplSet: " + inPods + "}", true},
		{"vm", "runStrategy: Always, " + volumes("{containerDisk: {}}"), true},
		{"vm", "runStrategy: Always, " + volumes("{containerDisk: {}}, {dataVolume: {}}"), false},
	} {
		s := newScene(t)
		ref := s.create(c.kind+"/it", "spec: {"+c.spec+"}")
		d := s.reconcile(ref, night)
		if staysUp, saysWhy := d.Replicas > 0, strings.Contains(d.Reason, "only in its Pods"); staysUp != c.isSpared || saysWhy != c.isSpared {
			t.Errorf("%s {%s} has %d replicas at night, as %s", c.kind, c.spec, d.Replicas, d.Reason)
		}
	}
}
