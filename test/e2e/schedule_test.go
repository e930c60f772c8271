package e2e

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/test/controlplane"
)

func TestStopAndStartOnRealMinutes(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	stop := nextMinute()
	start := stop.Add(time.Minute)
	web := ns.createDeployment("web", 3, asleepBetween(stop, start))
	parked := ns.createDeployment("parked", 0, asleepBetween(stop, start))
	broken := ns.createDeployment("broken", 3, annotations{"offhours/start": "0 8 * *", "offhours/stop": controlplane.Daily(stop)})
	web.waitForEvent("Scheduled", "Next stop", stop.UTC().Format("15:04"))
	broken.waitForEvent("InvalidSchedule", `offhours/start "0 8 * *"`, "4 fields")

	web.staysAt(3, awake, stop.Add(-time.Second))
	if writes := ns.controller.writes(); writes != 0 && time.Now().Before(stop) {
		t.Errorf("%v writes while nothing was due", writes)
	}
	web.waitFor(0, asleep)
	web.waitForField(".metadata.labels.offhours/restore-replicas", "3")
	parked.waitFor(0, asleep)
	web.waitForEvent("Slept", "3 → 0 replicas: stop at "+stop.UTC().Format("15:04")+" UTC; wakes "+start.UTC().Format("Mon 15:04"))

	web.waitForRelease()
	parked.waitForRelease()
	before := ns.controller.writes()
	web.staysAt(0, asleep, start.Add(-2*time.Second))
	if writes := ns.controller.writes() - before; writes > 1 && time.Now().Before(start) { // the last release may be counted late
		t.Errorf("%v writes during the night", writes)
	}

	web.waitFor(3, awake)
	web.waitForField(".metadata.labels", "")
	parked.waitForEvent("Skipped", "parked")
	parked.waitFor(0, awake)
	broken.waitFor(3, awake)
	web.waitForEvent("Woke", "0 → 3 replicas")
	for _, reason := range []string{"Scheduled", "Slept", "Woke"} {
		web.mustHaveEvents(reason, 1)
	}
	broken.mustHaveEvents("InvalidSchedule", 1)
}

func TestRestartAcrossABoundary(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	boundary := controlplane.NextMinute(25 * time.Second)
	stops := ns.createDeployment("stops", 3, asleepBetween(boundary, in(2*time.Hour)))
	starts := ns.createDeployment("starts", 3, night(annotations{"offhours/grace": "0", "offhours/start": controlplane.Daily(boundary)}))
	steps := ns.createDeployment("steps", 1, annotations{"offhours/start": controlplane.Daily(boundary) + " = 2"})
	broken := ns.createDeployment("broken", 3, annotations{"offhours/stop": "25:00"})
	stops.waitForEvent("Scheduled")
	broken.waitForEvent("InvalidSchedule")
	starts.waitFor(0, asleep)
	steps.waitForEvent("Scheduled")
	ns.controller.stop()

	sleepUntil(boundary.Add(time.Second))
	late := ns.createDeployment("late", 3, asleepBetween(boundary, in(2*time.Hour)))
	ns.controller.start()
	stops.waitFor(0, asleep)
	starts.waitFor(3, awake)
	steps.waitFor(2, awake)
	late.waitFor(3, held)

	// A start's count is applied once, and what a person then does stands.
	ns.kubectl("scale", "deployment/steps", "--replicas=4")
	ns.controller.restart()
	steps.staysAt(4, awake, in(3*time.Second))
	stops.mustHaveEvents("Scheduled", 1)
	stops.mustHaveEvents("Slept", 1)
	late.mustHaveEvents("Scheduled", 0)
	late.mustHaveEvents("Held", 1)
	broken.mustHaveEvents("InvalidSchedule", 1)
}

func TestLosingTheScheduleRestores(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	for name, change := range map[string]annotations{
		"removed":  {"offhours/start": "", "offhours/stop": ""},
		"invalid":  {"offhours/timzone": "Asia/Tokyo"},
		"excluded": {"offhours/exclude": "true"},
	} {
		app := ns.createDeployment(name, 3, night(atOnce))
		app.waitFor(0, asleep)
		app.annotate(change)
		app.waitFor(3, awake)
		app.waitForField(".metadata.labels", "")
	}

	// Nothing of a deleted Deployment passes to the next of its name.
	ns.createDeployment("again", 3, night(atOnce)).waitFor(0, asleep)
	ns.kubectl("delete", "deployment/again")
	ns.createDeployment("again", 0, nil).staysAt(0, awake, in(2*time.Second))
}

func TestRolloutUndoWhileAsleep(t *testing.T) {
	t.Parallel()
	need(t, "kube-controller-manager")
	ns := managedNamespace(t)
	const revision = `.metadata.annotations.deployment\.kubernetes\.io/revision`
	web := ns.createDeployment("web", 3, asleepBetween(in(2*time.Hour), in(3*time.Hour)))
	web.waitForField(revision, "1")
	ns.kubectl("set", "image", "deployment/web", "nginx=nginx:stable")
	web.waitForField(revision, "2")
	ns.annotate(annotations{"offhours/asleep-until": instant(in(time.Hour)), "offhours/grace": "0"})
	web.waitFor(0, asleep)

	ns.kubectl("rollout", "undo", "deployment/web")
	web.waitForField(".spec.template.spec.containers[0].image", "nginx")
	web.staysAt(0, asleep, in(time.Second))
	ns.controller.restart() // so that only the labels can know the count
	ns.annotate(annotations{"offhours/asleep-until": ""})
	web.waitFor(3, awake)
}

func TestRunNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	shipped := c.kubeconfig(c.serviceAccount(controlplane.Installed, "offhours"))
	stranger := c.User("stranger")
	closed := *stranger
	closed.Host = closedPort(t)
	for want, flags := range map[string][]string{
		"no permission to list, watch":                        {"--kubeconfig", c.kubeconfig(stranger)},
		"--leader-elect: no permission to get, update leases": {"--kubeconfig", shipped, "--leader-elect", "--controller-namespace=default"},
		"cannot reach the cluster at " + closed.Host:          {"--kubeconfig", c.kubeconfig(&closed)},
		`"JST": JST is an abbreviation`:                       {"--kubeconfig", shipped, "--default-timezone=JST"},
		"need --default-namespace-selector":                   {"--kubeconfig", shipped, "--default-stop=20:00"},
		"write one such as rollouts.argoproj.io":              {"--kubeconfig", shipped, "--extra-kinds=Rollout"},
	} {
		args := append([]string{"run", "--metrics-bind-address=0", "--health-probe-bind-address=0"}, flags...)
		out, err := c.Command(t.Context(), binary(t), args...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("offhours run %v: %v, want a failure with %q:\n%s", flags, err, want, out)
		}
	}
}

// closedPort returns the URL of a loopback port that was ours a moment ago.
func closedPort(t *testing.T) string {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	return server.URL
}
