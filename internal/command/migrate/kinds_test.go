package migrate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/workload"
)

// inTheMorning returns a field of the last object, once a controller has made its writes.
func (w *world) inTheMorning(field kinds.Path) kinds.JSON {
	fleet, objects := workload.NewFleet(workload.Config{}), w.current()
	for _, o := range objects {
		if o.Kind != nil {
			fleet.Put(must(read(o, nil))(w.t))
		}
	}
	last := objects[len(objects)-1]
	data := must(json.Marshal(last.Object))(w.t)
	for _, ref := range fleet.Workloads() {
		d, _ := decide.Decide(fleet, ref, morning)
		for _, write := range fleet.Gather(ref).Writes(d) {
			if write.Object.Ref == last.Ref() {
				data = must(jsonpatch.MergePatch(data, must(write.Patch.Data(nil))(w.t)))(w.t)
			}
		}
	}
	if err := last.UnmarshalJSON(data); err != nil {
		w.t.Fatal(err)
	}
	value, _, _ := unstructured.NestedFieldNoCopy(last.Object, field...)
	return kinds.JSONOf(value)
}

// patchedByKubeGreen is what lies beside the object "it" after kube-green has set one field of it.
func patchedByKubeGreen(kindName, pointer, value, undo string) string {
	kind := kinds.Named(kinds.Catalogue, kindName).GVK.GroupKind()
	patch := fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, pointer, value)
	return namespace(nil) + sleepInfo("nights", fmt.Sprintf(`{"weekdays": "1-5", "sleepAt": "20:00", "wakeUpAt": "08:00",
		"patches": [{"target": {"group": %q, "kind": %q}, "patch": %q}]}`, kind.Group, kind.Kind, patch)) +
		secret(map[string]string{"operation-type": "SLEEP", "original-resource-info": fmt.Sprintf(`{%q: {"it": %q}}`, kind, undo)})
}

func TestEachKindComesBackAsItsOwnerHadIt(t *testing.T) {
	nights := namespace(annotations{"downscaler/uptime": office})
	selecting := func(label string) string {
		return fmt.Sprintf(`{"template": {"spec": {"nodeSelector": {"pool": "a", %q: "true"}}}}`, label)
	}
	nodeSelector, replicas := kinds.Path{"spec", "template", "spec", "nodeSelector"}, kinds.Path{"spec", "replicas"}
	for _, c := range []struct {
		name      string
		tool      ToolName
		manifests string
		field     kinds.Path
		want      kinds.JSON
	}{
		{"Go's DaemonSet", GoKubeDownscaler, nights + object("DaemonSet", "it", saved("false"), selecting("downscaler/match-none")), nodeSelector, `{"pool":"a"}`},
		{"Python's DaemonSet", KubeDownscaler, nights + object("DaemonSet", "it", saved("1"), selecting("kube-downscaler-non-existent")), nodeSelector, `{"pool":"a"}`},
		{"a Job", GoKubeDownscaler, nights + object("Job", "it", saved("false"), `{"suspend": true}`), kinds.Path{"spec", "suspend"}, kinds.Absent},
		{"a Rollout", KubeDownscaler, nights + object("Rollout", "it", saved("4"), `{"replicas": 0}`), replicas, `4`},
		{"a Prometheus", GoKubeDownscaler, nights + object("Prometheus", "it", saved("2"), `{"replicas": 0, "shards": 3}`), kinds.Path{"spec"}, `{"replicas":2,"shards":3}`},
		{"a postgresql", GoKubeDownscaler, nights + object("postgresql", "it", saved("2"), `{"numberOfInstances": 0}`), kinds.Path{"spec", "numberOfInstances"}, `2`},
		{"runners", GoKubeDownscaler, nights + object("AutoscalingRunnerSet", "it", saved("2"), `{"minRunners": 0}`), kinds.Path{"spec", "minRunners"}, `2`},
		{"a KafkaConnect", GoKubeDownscaler, nights + object("KafkaConnect", "it", saved("2"), `{"replicas": 0}`), replicas, `2`},
		{
			"a budget", GoKubeDownscaler, nights + object("PodDisruptionBudget", "it", saved("50%"), `{"maxUnavailable": 0}`),
			kinds.Path{"spec"}, `{"maxUnavailable":"50%"}`,
		},
		{
			"a count that was left out", KubeGreen,
			patchedByKubeGreen("Prometheus", "/spec/replicas", `0`, `{"spec":{"replicas":null}}`) + object("Prometheus", "it", nil, `{"replicas": 0}`),
			replicas, kinds.Absent,
		},
		{
			"a switch with several values", KubeGreen,
			patchedByKubeGreen("VirtualMachine", "/spec/runStrategy", `"Halted"`, `{"spec":{"runStrategy":"RerunOnFailure"}}`) +
				object("VirtualMachine", "it", nil, `{"runStrategy": "Halted"}`),
			kinds.Path{"spec", "runStrategy"}, `"RerunOnFailure"`,
		},
		{
			"a switch in an annotation", KubeGreen,
			patchedByKubeGreen("Cluster", "/metadata/annotations/cnpg.io~1hibernation", `"on"`, `{"metadata":{"annotations":{"cnpg.io/hibernation":"off"}}}`) +
				object("Cluster", "it", annotations{"cnpg.io/hibernation": "on"}, `{}`),
			kinds.Path{"metadata", "annotations"}, `{"cnpg.io/hibernation":"off"}`,
		},
		{
			"KEDA's pause", KubeGreen,
			patchedByKubeGreen("ScaledObject", "/metadata/annotations/autoscaling.keda.sh~1paused-replicas", `"0"`, `{"metadata":{"annotations":null}}`) +
				deployment("it", 0, nil) + scaledObject("it", annotations{}),
			kinds.ScaledObjects.Field, kinds.Absent,
		},
		{
			"KEDA's pause alone", KubeGreen,
			strings.Replace(
				patchedByKubeGreen("ScaledObject", "/metadata/annotations/autoscaling.keda.sh~1paused-replicas", `"0"`, `{"metadata":{"annotations":null}}`),
				`"patches"`, `"suspendDeployments": false, "suspendStatefulSets": false, "patches"`, 1,
			) + deployment("it", 0, nil) + scaledObject("it", annotations{}),
			kinds.ScaledObjects.Field, kinds.Absent,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.tool, c.manifests)
			report := w.migrate()
			if slices.ContainsFunc(report.Objects, func(e Entry) bool { return e.Stranded || e.Error != "" || len(e.Unconverted)+len(e.Differences) > 0 }) {
				t.Errorf("not all is taken over: %s %v", wordsOf(report), differencesIn(report))
			}
			if got, isWorkload := w.decisions(night)["it"]; isWorkload && !strings.HasPrefix(got, "0 asleep") {
				t.Errorf("at night it is %q", got)
			}
			if got := w.inTheMorning(c.field); got != c.want {
				t.Errorf("in the morning %s is %s, want %s", c.field, got, c.want)
			}
			if again := w.migrate(); slices.ContainsFunc(again.Objects, func(e Entry) bool { return e.Changes }) {
				t.Errorf("a second run changes %+v", again.Objects)
			}
		})
	}
}

func TestAFinishedJobNeedsNoSchedule(t *testing.T) {
	const finished = `{"suspend": true}, "status": {"conditions": [{"type": "Complete", "status": "True"}]}`
	w := newWorld(t, GoKubeDownscaler, namespace(annotations{"downscaler/uptime": office})+object("Job", "it", saved("false"), finished))
	report := w.migrate()
	if job := w.current()[1]; report.Objects[1].Stranded || len(job.GetAnnotations()) > 0 || !strings.Contains(wordsOf(report), "it has finished") {
		t.Errorf("it has the annotations %v, and the report says %s", job.GetAnnotations(), wordsOf(report))
	}
}

func TestASleeperOfAKindThatIsSwitchedOffIsStrandedUntilThatIsOn(t *testing.T) {
	w := newWorld(t, GoKubeDownscaler, namespace(annotations{"downscaler/uptime": office})+object("Rollout", "it", saved("4"), `{"replicas": 0}`))
	complete := w.ours
	w.ours.ExtraKinds = nil
	for range 2 {
		if report := w.migrate(); !report.Objects[1].Stranded || !strings.Contains(wordsOf(report), "--extra-kinds leave out rollouts.argoproj.io") {
			t.Errorf("want it stranded, and the kind named: %s", wordsOf(report))
		}
	}
	w.ours = complete
	if report := w.migrate(); report.Objects[1].Stranded || w.decisions(morning)["it"] != "4 awake" {
		t.Errorf("with the kind switched on, the morning is %v: %s", w.decisions(morning), wordsOf(report))
	}
}

// Prometheus Operator copies the annotations of a Prometheus to its StatefulSet, and so the saved count too.
func TestAnOperatorsCopyOfASavedCountIsDropped(t *testing.T) {
	const child = `{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"replicas": 0}, "metadata": {"name": "prometheus-it",
		"annotations": {"downscaler/original-replicas": "2", "downscaler/uptime": "Mon-Fri 08:00-20:00 UTC"},
		"ownerReferences": [{"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "name": "it", "controller": true}]}}`
	for _, tool := range []ToolName{KubeDownscaler, GoKubeDownscaler} {
		w := newWorld(t, tool, namespace(nil)+child+object("Prometheus", "it", saved("2", "downscaler/uptime", office), `{"replicas": 0}`))
		report := w.migrate()
		isAmiss := func(e Entry) bool { return e.Stranded || len(e.Differences) > 0 }
		if left := w.current()[1].GetAnnotations(); slices.ContainsFunc(report.Objects, isAmiss) || len(left) != 1 || w.decisions(morning)["it"] != "2 awake" {
			t.Errorf("%s: the StatefulSet has %v, and the morning is %v: %s", tool, left, w.decisions(morning), wordsOf(report))
		}
	}
}
