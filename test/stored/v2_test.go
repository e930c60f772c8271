// Package stored checks that this version reads all that a released one has stored in a cluster.
//
// testdata/v2.json is what `kubectl get --show-managed-fields` printed after the binary of commit c7489df had put an environment
// to sleep on a real API server, with the settings that its chart had rendered. It never changes, and nor do the values that
// are expected here. A new format gets a new file.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-offhours/offhours/internal/base/holidays"
	"github.com/kube-offhours/offhours/internal/command/inspect"
	"github.com/kube-offhours/offhours/internal/command/restore"
	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/engine/workload"
)

var (
	// night is just after the objects were stored, and morning is within their hours.
	night   = time.Date(2026, 12, 31, 7, 55, 0, 0, time.UTC)
	morning = time.Date(2026, 12, 31, 10, 30, 0, 0, time.UTC)
)

// byDay has the field that offhours changed on each object, and the JSON that its owner had there.
var byDay = map[string]struct{ field, value string }{
	"demo/Deployment/web":                 {"spec replicas", `2`},
	"shop/Deployment/web":                 {"spec replicas", `3`},
	"shop/Deployment/parked":              {"spec replicas", `0`},
	"shop/Deployment/floor":               {"spec replicas", `4`},
	"shop/Deployment/held":                {"spec replicas", `5`},
	"shop/Deployment/scaled":              {"spec replicas", `6`},
	"shop/Deployment/queue":               {"spec replicas", `2`},
	"shop/Deployment/used":                {"spec replicas", `2`},
	"shop/Deployment/in-use":              {"spec replicas", `2`},
	"shop/Deployment/noted":               {"spec replicas", `7`},
	"shop/StatefulSet/db":                 {"spec replicas", `2`},
	"shop/CronJob/report":                 {"spec suspend", `false`},
	"shop/HorizontalPodAutoscaler/scaled": {"spec minReplicas", `3`},
	"shop/ScaledObject/queue":             {"metadata annotations autoscaling.keda.sh/paused-replicas", `null`},
	"shop/Job/import":                     {"spec suspend", `false`},
	"shop/DaemonSet/agent":                {"spec template spec nodeSelector offhours/asleep", `null`},
	"shop/Rollout/canary":                 {"spec replicas", `4`},
	"shop/Ring/ring":                      {"spec", `{"size":5}`},
	"shop/Cache/eco":                      {"spec", `{"power_mode":"eco.v2/50%"}`},
	"shop/Cache/blank":                    {"spec", `{"power_mode":""}`},
	"shop/Cache/unset":                    {"spec", `{"nodes":1}`},
	"shop/VirtualMachine/vm":              {"spec", `{"runStrategy":"RerunOnFailure"}`},
	"shop/Cluster/pg":                     {"metadata annotations cnpg.io/hibernation", `null`},
	"shop/Prometheus/metrics":             {"spec", `{"replicas":2,"shards":3}`},
	"shop/KafkaConnect/connect":           {"spec", `{"version":"4.0.0"}`},
	"shop/PodDisruptionBudget/share":      {"spec minAvailable", `"50%"`},
	"shop/PodDisruptionBudget/most":       {"spec maxUnavailable", `1`},
	// Someone set this one again in the night, and that stands.
	"shop/PodDisruptionBudget/contested": {"spec minAvailable", `3`},
}

// The Prometheus has no spec.storage, so it no longer inherits the schedule by which it was put to sleep.
func TestAnUpgradeAtNightWakesOnlyWhatWouldLoseItsData(t *testing.T) {
	const prometheus = "shop/Prometheus/metrics"
	c := newCluster(t)
	before := c.objects()
	c.reconcileAll(night)
	after := c.objects()
	if woken := after[prometheus]; string(must(json.Marshal(woken.Object["spec"]))) != byDay[prometheus].value || len(woken.GetLabels()) > 0 {
		t.Errorf("the Prometheus is not as by day: %v", woken)
	}
	delete(before, prometheus)
	delete(after, prometheus)
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("(-stored +now):\n%s", diff)
	}
}

func TestTheControllerWakesAll(t *testing.T) {
	c := newCluster(t)
	c.reconcileAll(morning)
	wantAsByDay(t, c)
}

func TestRestoreWakesAll(t *testing.T) {
	c := newCluster(t)
	found, err := restore.Find(t.Context(), inspect.Scope{API: c.api})
	err = errors.Join(slices.Concat([]error{err}, found.Failed, found.Skipped)...)
	for _, outcome := range found.Restore(t.Context(), c.api) {
		err = errors.Join(err, outcome.Err)
	}
	if err != nil {
		t.Error(err)
	}
	wantAsByDay(t, c)
}

func wantAsByDay(t *testing.T, c *fakeCluster) {
	t.Helper()
	objects := c.objects()
	if diff := cmp.Diff(slices.Sorted(maps.Keys(byDay)), slices.Sorted(maps.Keys(objects))); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	for name, want := range byDay {
		value, _, err := unstructured.NestedFieldNoCopy(objects[name].Object, strings.Fields(want.field)...)
		if got := string(must(json.Marshal(value))); got != want.value || err != nil {
			t.Errorf("%s has %s at %q, want %s (%v)", name, got, want.field, want.value, err)
		}
		for label := range objects[name].GetLabels() {
			if strings.HasPrefix(label, "offhours/") {
				t.Errorf("%s still has the label %s", name, label)
			}
		}
	}
}

func TestLabelsThatAWakeDoesNotShow(t *testing.T) {
	fleet := newCluster(t).fleet()
	for name, want := range map[string]string{
		"web":    "asleep since 1798703643, 0 rounds, template 2193896650, used 0 to 0",
		"held":   "held since 1798703650, 1 rounds, template 442248235, used 0 to 0",
		"used":   "asleep since 1798703657, 0 rounds, template 1647842230, used 1798703651 to 1798703657",
		"in-use": "awake since 0, 0 rounds, template 0, used 1798703651 to 1798707252",
	} {
		s := fleet.Get(decide.Ref{Kind: "deployment", Namespace: "shop", Name: name}).State
		if got := fmt.Sprintf("%s since %d, %d rounds, template %d, used %d to %d", s.Phase, s.Since, s.Rounds, s.Template, s.Used.At, s.Used.Until); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

// A sleeping DaemonSet's status counts no pods, so only offhours/restore-pods can say what its sleep saves.
func TestThePodsOfADaemonSet(t *testing.T) {
	agent := newCluster(t).objects()["shop/DaemonSet/agent"]
	container := map[string]any{"name": "app", "resources": map[string]any{"requests": map[string]any{"cpu": "100m"}}}
	if err := unstructured.SetNestedSlice(agent.Object, []any{container}, "spec", "template", "spec", "containers"); err != nil {
		t.Fatal(err)
	}
	if got := workload.Read(kinds.Named(kinds.Catalogue, "daemonset"), agent).Requests.MilliCPU; got != 300 {
		t.Errorf("it requests %dm, want 300m for its 3 pods", got)
	}
}

func TestNotes(t *testing.T) {
	fleet := newCluster(t).fleet()
	for ref, want := range map[decide.Ref]string{
		{Kind: "deployment", Namespace: "shop", Name: "noted"}: `offhours/asleep-until 08:54:12, admin, nobody needs "it" – until later`,
		{Kind: "deployment", Namespace: "demo", Name: "web"}:   `offhours/awake-until 08:54:13, admin, a demo`,
	} {
		in, _ := fleet.Lookup(ref)
		override, _ := in.Policy.LiveOverride(night)
		note, _ := policy.NoteOn(override, in.Notes)
		if got := fmt.Sprintf("%s %s, %s, %s", override.Key, override.Until.UTC().Format(time.TimeOnly), note.By, note.Reason); got != want {
			t.Errorf("%s has %s, want %s", ref, got, want)
		}
	}
}

func TestSettings(t *testing.T) {
	c := newCluster(t)
	s := c.settings()
	in, _ := c.fleet().Lookup(decide.Ref{Kind: "deployment", Namespace: "demo", Name: "web"})
	got := map[string]string{"namespaces": fmt.Sprint(s.Namespaces), "extra kinds": fmt.Sprint(s.ExtraKinds), "order timeout": s.Config.OrderTimeout.String()}
	for _, setting := range in.Policy.Settings {
		if setting.Source == policy.FromController {
			got[setting.Key.Name()] = setting.Value
		}
	}
	want := map[string]string{
		"namespaces": "[demo shop]", "order timeout": "2s",
		"extra kinds": "[daemonsets.apps jobs.batch poddisruptionbudgets.policy rollouts.argoproj.io rings.example.com virtualmachines.kubevirt.io " +
			"clusters.postgresql.cnpg.io prometheuses.monitoring.coreos.com kafkaconnects.kafka.strimzi.io caches.example.com]",
		"hours": "Mon-Fri 10:00-20:00", "timezone": "Europe/London", "grace": "30m", "warm-up": "10m", "holidays": "company",
		"wake-for": "1h", "wake-ignore": "/healthz", "stop-replicas": "0", "exclude": "false", "kinds": "deployment,statefulset", "selector": "tier != data",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCalendars(t *testing.T) {
	c := newCluster(t)
	for name, want := range map[string][]string{
		// It is a list that includes an iCalendar file.
		"company": {
			"2027-03-08 Frauentag", "2027-06-04 Team day", "2027-08-13 Summer party",
			"2027-12-24 Christmas", "2027-12-25 Christmas", "2027-12-26 Christmas",
		},
		// It is in binaryData, where kubectl puts a file that is not UTF-8.
		"zurich": {"2027-04-19 Sechsel\ufffduten", "2027-04-20 Sechsel\ufffduten"},
	} {
		var got []string
		for _, day := range must(holidays.Parse(name, c.calendars().Named, holidays.Set{})).In(2027) {
			got = append(got, day.Date.String()+" "+day.Name)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
