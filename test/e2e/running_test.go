package e2e

import "testing"

const whatStaysUp = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpn, annotations: {offhours/exclude: "true"}}
spec:
  replicas: 2
  selector: {matchLabels: {app: vpn}}
  template:
    metadata: {labels: {app: vpn}}
    spec: {containers: [{name: vpn, image: vpn, resources: {requests: {cpu: 100m, memory: 64Mi}}}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: vpn}
spec: {minAvailable: 100%, selector: {matchLabels: {app: vpn}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: import}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: import, image: import}]}}}`

func TestWhatStillRuns(t *testing.T) {
	t.Parallel()
	need(t, "kube-controller-manager")
	ns := managedNamespace(t)
	ns.apply(whatStaysUp)
	web := ns.createDeployment("web", 1, nil)
	web.waitForField(".status.replicas", "1")
	ns.object(deploymentKind, "vpn").waitForField(".status.replicas", "2")
	ns.kubectl("wait", "job/import", "--for=jsonpath={.status.active}=1", "--timeout="+patience.String())
	ns.administrator().sees("status", "!STILL RUNNING")

	ns.annotate(night(atOnce))
	web.waitFor(0, asleep)
	web.waitForField(".status.replicas", "")
	ns.administrator().sees("status",
		"deployment/vpn +2 +200m +128Mi +excluded by offhours/exclude",
		"job/import +1 +- +- +its kind is not switched on; add jobs.batch to --extra-kinds",
		"TOTAL +3 +200m +128Mi",
		"warning: .*poddisruptionbudget/vpn lets none of its Pods")
}
