package workload

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
)

var (
	day   = time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC)
	night = day.Add(10 * time.Hour)
)

// scene is a Fleet whose objects can be patched. Its Namespace sleeps from 20:00 until 08:00, with every kind.
type scene struct {
	*Fleet
	t       *testing.T
	objects map[decide.Ref]*unstructured.Unstructured
}

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{NewFleet(Config{OrderTimeout: time.Minute}), t, map[decide.Ref]*unstructured.Unstructured{}}
	covered := "deployment,statefulset," + strings.Join(kinds.NamesOf(kinds.Extras), ",")
	s.Put(read(t, kinds.Namespaces, fmt.Sprintf(
		"metadata: {name: dev, annotations: {offhours/start: '08:00', offhours/stop: '20:00', offhours/kinds: %q}}", covered)))
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// create takes a kind/name.
func (s *scene) create(name, manifest string) decide.Ref {
	s.t.Helper()
	kindName, name, _ := strings.Cut(name, "/")
	kind := kinds.Named(kinds.Catalogue, kindName)
	ref := decide.Ref{Kind: kind.Name, Namespace: "dev", Name: name}
	s.objects[ref] = &unstructured.Unstructured{}
	s.objects[ref].SetGroupVersionKind(kind.GVK)
	s.objects[ref].SetNamespace(ref.Namespace)
	s.objects[ref].SetName(ref.Name)
	s.patch(ref, manifest)
	return ref
}

// patch takes a merge patch in YAML, and returns what the change affects.
func (s *scene) patch(ref decide.Ref, patch string) []decide.Ref {
	s.t.Helper()
	changes, err := yaml.YAMLToJSON([]byte(patch))
	s.must(err)
	patched, err := jsonpatch.MergePatch(encode(s.objects[ref].Object), changes)
	s.must(err)
	s.must(s.objects[ref].UnmarshalJSON(patched))
	manifest, err := yaml.Marshal(s.objects[ref].Object)
	s.must(err)
	return s.Put(read(s.t, kinds.Named(kinds.Catalogue, ref.Kind), string(manifest)))
}

// reconcile carries out a Decision, as a controller that has just started would.
func (s *scene) reconcile(ref decide.Ref, now time.Time) decide.Decision {
	s.t.Helper()
	d, isWorkload := decide.Decide(s, ref, now)
	group := s.Gather(ref).Group
	if !isWorkload {
		budget, in := s.GatherBudget(ref)
		d, group = in.Decide(), Group{Object: budget}
	}
	s.write(group.Writes(d))
	return d
}

func (s *scene) write(writes []Write) {
	s.t.Helper()
	for _, write := range writes {
		patch, err := write.Patch.Data(nil)
		s.must(err)
		if write.IsToScale {
			var scale autoscalingv1.Scale
			s.must(json.Unmarshal(patch, &scale))
			onObject := jsonObject{}
			onObject.set(scale.Spec.Replicas, write.Object.Kind.Scale...)
			patch = encode(onObject)
		}
		s.patch(write.Object.Ref, string(patch))
		reply := s.Get(write.Object.Ref)
		if s.must(write.Check(reply)); write.Then != nil {
			s.write(write.Then(reply))
		}
	}
}

// fields returns all of an object's values but its status and its offhours/ labels, by their paths.
func (s *scene) fields(ref decide.Ref) map[string]string {
	fields := map[string]string{}
	var walk func(path string, value jsonValue)
	walk = func(path string, value jsonValue) {
		if children, ok := value.(map[string]jsonValue); ok {
			for name, child := range children {
				walk(path+"."+name, child)
			}
		} else {
			fields[path] = string(encode(value))
		}
	}
	walk("spec", s.objects[ref].Object["spec"])
	walk("annotations", valueAt(s.objects[ref], kinds.Path{"metadata", "annotations"}))
	delete(fields, "annotations")
	return fields
}

// changesSince is such as "spec.replicas=0".
func (s *scene) changesSince(before map[string]string, ref decide.Ref) string {
	var changes []string
	for path, value := range s.fields(ref) {
		if before[path] != value {
			changes = append(changes, path+"="+value)
		}
	}
	return strings.Join(changes, " ")
}

const agentTemplate = "spec: {template: {spec: {nodeSelector: {pool: a}, containers: [{name: a, resources: {requests: {cpu: 100m}}}]}}}"

func TestEachKindSleepsAndComesBackAsItWas(t *testing.T) {
	const pause, stopping, paused = "spec.pause=true", "status: {state: stopping}", "status: {state: paused}"
	const onePod, noPods = "status: {replicas: 1}", "status: {replicas: 0}"
	tested := map[string]bool{kinds.Budgets.Name: true}
	for _, c := range []struct{ kind, manifest, asleep, stillRunning, stopped string }{
		{
			"ds", agentTemplate, `spec.template.spec.nodeSelector.offhours/asleep="true"`,
			"status: {currentNumberScheduled: 0, numberMisscheduled: 2}", "status: {numberMisscheduled: 0}",
		},
		{"job", "spec: {suspend: false}", "spec.suspend=true", "status: {terminating: 1}", "status: {terminating: 0}"},
		{
			"sj", "{metadata: {annotations: {autoscaling.keda.sh/paused: 'False'}}, spec: {}}", `annotations.autoscaling.keda.sh/paused="true"`,
			"status: {conditions: [{type: Paused, status: 'False'}]}", "status: {conditions: [{type: Paused, status: 'True'}]}",
		},
		{"ro", "spec: {replicas: 3}", "spec.replicas=0", "{metadata: {generation: 2}, status: {observedGeneration: '1'}}", "status: {observedGeneration: '2'}"},
		{
			"cluster", "spec: {instances: 3}", `annotations.cnpg.io/hibernation="on"`,
			"status: {instances: 3}", "status: {conditions: [{type: cnpg.io/hibernation, status: 'True'}]}",
		},
		{"postgresql", "spec: {numberOfInstances: 2}", "spec.numberOfInstances=0", "", ""},
		{"prom", "spec: {replicas: 2, shards: 3}", "spec.replicas=0", onePod, noPods},
		{"prom", "spec: {shards: 1}", "spec.replicas=0", onePod, noPods},
		{"promagent", "spec: {replicas: 1}", "spec.replicas=0", onePod, noPods},
		{"am", "spec: {}", "spec.replicas=0", onePod, noPods},
		{"am", "spec: {replicas: 3}", "spec.replicas=0", onePod, noPods},
		{"ruler", "spec: {}", "spec.replicas=0", onePod, noPods},
		{"kc", "spec: {replicas: 2}", "spec.replicas=0", onePod, noPods},
		{"kmm2", "spec: {replicas: 3}", "spec.replicas=0", onePod, noPods},
		{"kb", "spec: {replicas: 1}", "spec.replicas=0", onePod, noPods},
		{"autoscalingrunnerset", "spec: {minRunners: 2, maxRunners: 9}", "spec.minRunners=0", "status: {currentRunners: 1}", "status: {currentRunners: 0}"},
		{"vm", "spec: {runStrategy: RerunOnFailure}", `spec.runStrategy="Halted"`, "status: {created: true}", "status: {created: null}"},
		{"pxc", "spec: {pxc: {size: 3}}", pause, stopping, paused},
		{"psmdb", "spec: {pause: false}", pause, stopping, paused},
		{"ps", "spec: {}", pause, stopping, paused},
		{"perconapgcluster", "spec: {}", pause, stopping, paused},
	} {
		s := newScene(t)
		ref := s.create(c.kind+"/it", c.manifest)
		s.patch(ref, "metadata: {annotations: {offhours/discard-data: 'true'}}")
		tested[ref.Kind] = true
		before, template := s.fields(ref), s.Get(ref).Template
		if s.reconcile(ref, night); s.changesSince(before, ref) != c.asleep || s.Get(ref).Template != template {
			t.Errorf("%s: sleep made the change %s, want %s and no new template", c.kind, s.changesSince(before, ref), c.asleep)
		}
		for _, step := range [][2]string{{c.stillRunning, "true"}, {c.stopped, "false"}} {
			if step[0] == "" {
				continue
			}
			if affected := s.patch(ref, step[0]); fmt.Sprint(s.Gather(ref).IsStopping()) != step[1] || (step[1] == "false" && affected == nil) {
				t.Errorf("%s with %s: want stopping=%s, and a reconcile once it has stopped; it affects %v", c.kind, step[0], step[1], affected)
			}
		}
		if d := s.reconcile(ref, night); d.Change != decide.NoChange || s.Get(ref).HasStrayLabels {
			t.Errorf("%s: a second reconcile has the change %q, or the labels are stray: %v", c.kind, d.Change, s.objects[ref].GetLabels())
		}
		s.reconcile(ref, day.Add(24*time.Hour))
		if diff := cmp.Diff(before, s.fields(ref)); diff != "" || len(s.objects[ref].GetLabels()) > 0 {
			t.Errorf("%s has the labels %v after its wake, and (-before +after):\n%s", c.kind, s.objects[ref].GetLabels(), diff)
		}
	}
	for _, kind := range kinds.Extras {
		if !tested[kind.Name] {
			t.Errorf("%s has no case", kind.Name)
		}
	}
}

func TestWhatIsNeverWritten(t *testing.T) {
	for _, c := range []struct{ kind, manifest, why string }{
		{"job", "spec: {suspend: true}", "its owner suspended it"},
		{"job", "{spec: {}, status: {conditions: [{type: Failed, status: 'True'}]}}", "it has finished"},
		{"cluster", "{metadata: {annotations: {cnpg.io/hibernation: 'on'}}, spec: {}}", "its owner hibernated it"},
		{"cluster", "{metadata: {annotations: {cnpg.io/hibernation: 'not now'}}, spec: {}}", "does not fit the label"},
		{"vm", "spec: {runStrategy: Halted}", "its owner halted it"},
		{"vm", "spec: {runStrategy: Manual}", "Always or RerunOnFailure"},
		{"vm", "spec: {running: true}", "in place of any spec.running"},
		{"vm", "{spec: {runStrategy: RerunOnFailure}, status: {printableStatus: Stopped}}", "it has been shut down"},
		{"prom", "spec: {storage: {volumeClaimTemplate: {}}, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}", "would delete its volumes"},
		{"promagent", "spec: {mode: DaemonSet}", "DaemonSet mode"},
		{"psmdb", "{metadata: {finalizers: [other, percona.com/delete-psmdb-pvc]}, spec: {}}", "deletes the volumes"},
		{"autoscalingrunnerset", "spec: {}", "parked"},
		{
			"sts", "{metadata: {annotations: {offhours/stop: '20:00'}, ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: k8s, controller: true}]}, spec: {}}",
			"it has no schedule, as it is owned by prometheus.monitoring.coreos.com/k8s",
		},
	} {
		s := newScene(t)
		ref := s.create(c.kind+"/it", c.manifest)
		before := s.fields(ref)
		d := s.reconcile(ref, night)
		atNight := s.fields(ref)
		s.reconcile(ref, day.Add(24*time.Hour))
		if !cmp.Equal(before, atNight) || !cmp.Equal(before, s.fields(ref)) {
			t.Errorf("%s %s became %v, and then %v", c.kind, c.manifest, atNight, s.fields(ref))
		}
		if told := fmt.Sprint(d.Reason, d.Events, d.Standing); !strings.Contains(told, c.why) {
			t.Errorf("%s %s: %q is not in %s", c.kind, c.manifest, c.why, told)
		}
	}
}

func TestItWakesAsItWasPutToSleep(t *testing.T) {
	labels := func(restore, last int, more string) string {
		return fmt.Sprintf("metadata: {labels: {offhours/state: asleep, offhours/restore-replicas: '%d', offhours/last-replicas: '%d', %s}}\n", restore, last, more)
	}
	for name, c := range map[string]struct{ kind, manifest, want string }{
		"by its shards, in an earlier version":    {"prom", labels(3, 0, "") + "spec: {replicas: 2, shards: 0}", "spec.shards=3"},
		"the same, and since parked":              {"prom", labels(3, 0, "") + "spec: {replicas: 0, shards: 0}", "spec.shards=3"},
		"by a version that could not read CRDs":   {"prom", labels(2, 0, "") + "spec: {replicas: 0, shards: 1}", "spec.replicas=2"},
		"by its instances, in an earlier version": {"cluster", labels(3, 1, "") + "spec: {instances: 1}", "spec.instances=3"},
		"by another count":                        {"cluster", labels(3, 0, "offhours/field: spec.size") + "spec: {size: 0}", "spec.size=3"},
		"by another switch": {
			"prom", labels(1, 0, "offhours/field: spec.mode, offhours/asleep-value: text.Off, offhours/restore-value: text.Fast") + "spec: {mode: 'Off'}",
			`spec.mode="Fast"`,
		},
		"with its value lost":          {"vm", labels(1, 0, "") + "spec: {runStrategy: Halted}", `spec.runStrategy="Always"`},
		"with a field that is not one": {"ruler", labels(2, 0, "offhours/field: metadata.name") + "spec: {replicas: 0}", "spec.replicas=2"},
	} {
		s := newScene(t)
		ref := s.create(c.kind+"/it", c.manifest)
		before := s.fields(ref)
		if s.reconcile(ref, day); s.changesSince(before, ref) != c.want || len(s.objects[ref].GetLabels()) > 0 {
			t.Errorf("%s: the wake made the change %s and left %v, want %s", name, s.changesSince(before, ref), s.objects[ref].GetLabels(), c.want)
		}
	}
}

func TestADaemonSet(t *testing.T) {
	s := newScene(t)
	agent := s.create("ds/agent", agentTemplate+"\nstatus: {desiredNumberScheduled: 5}")
	s.reconcile(agent, night)
	if s.patch(agent, "status: {desiredNumberScheduled: 0}"); s.Get(agent).Requests.MilliCPU != 500 {
		t.Errorf("asleep, it requests %+v, want those of its five pods", s.Get(agent).Requests)
	}
	s.reconcile(agent, day.Add(24*time.Hour))
	s.patch(agent, "spec: {template: {spec: {nodeSelector: {offhours/asleep: 'true'}}}}")
	if s.reconcile(agent, day.Add(24*time.Hour)); s.Get(agent).Replicas != 1 {
		t.Error("a rollback to the night's template has left it stopped")
	}
}

func TestAJobKeepsWhatItNeedsAwakeUntilItHasFinished(t *testing.T) {
	s := newScene(t)
	db := s.create("sts/db", "spec: {replicas: 1}")
	job := s.create("job/import", "{metadata: {annotations: {offhours/after: sts/db, offhours/exclude: 'true'}}, status: {active: 1}}")
	if d := s.reconcile(db, night); d.Replicas != 1 {
		t.Errorf("while the Job runs, the database has %d replicas: %s", d.Replicas, d.Reason)
	}
	s.patch(job, "status: {active: 0, conditions: [{type: Complete, status: 'True'}]}")
	if d := s.reconcile(db, night); d.Replicas != 0 {
		t.Errorf("after the Job, the database has %d replicas: %s", d.Replicas, d.Reason)
	}
}

func TestLenders(t *testing.T) {
	s := newScene(t)
	rollout := s.create("ro/web", "spec: {replicas: 2, workloadRef: {name: web}}")
	template := s.create("deploy/web", "spec: {replicas: 0}")
	before := s.Get(rollout).Template
	if affected := s.patch(template, agentTemplate); s.Get(rollout).Template == before || s.Get(rollout).Requests.MilliCPU != 100 || !strings.Contains(fmt.Sprint(affected), rollout.String()) {
		t.Errorf("the Rollout has not followed its Deployment: %+v; the change affects %v", s.Get(rollout), affected)
	}

	db := s.create("postgresql/db", "spec: {numberOfInstances: 2}")
	pods := s.create("sts/db", "{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2}}")
	if s.reconcile(pods, night).Managed || s.reconcile(template, night).Managed {
		t.Error("a lender has inherited the schedule")
	}
	if isReady := s.Get(db).Ready; !isReady || s.reconcile(db, night).Change != decide.Sleep || !s.Gather(db).IsStopping() {
		t.Errorf("want it ready, and then stopping while its StatefulSet has pods: %+v", s.Get(db))
	}
	if s.patch(pods, "{spec: {replicas: 0}, status: {replicas: 0}}"); s.Gather(db).IsStopping() {
		t.Error("it is stopping although its StatefulSet has no pods")
	}
	s.patch(pods, "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}")
	if !s.Get(db).LosesData {
		t.Error("it does not know that its StatefulSet deletes volumes")
	}
}

func TestAnHPAOfTheShardsIsLeftAlone(t *testing.T) {
	s := newScene(t)
	prometheus := s.create("prom/main", "{metadata: {annotations: {offhours/stop-replicas: '1'}}, spec: {replicas: 2, storage: {volumeClaimTemplate: {}}}}")
	hpa := s.create("hpa/main", "spec: {minReplicas: 3, maxReplicas: 5, scaleTargetRef: {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: main}}")
	if d := s.reconcile(prometheus, night); d.Replicas != 1 || s.fields(hpa)["spec.minReplicas"] != "3" {
		t.Errorf("it has %d replicas, and its HPA %v", d.Replicas, s.fields(hpa))
	}
}

func TestBudgets(t *testing.T) {
	const selector = "selector: {matchExpressions: [{key: tier, operator: In, values: [front]}]}"
	for name, c := range map[string]struct {
		budget, apiAnnotations string
		// edit is made to the relaxed budget.
		edit, atNight, inTheMorning string
	}{
		"a minimum":                {budget: "spec: {minAvailable: 2, " + selector + "}", atNight: "spec.minAvailable=0"},
		"a percentage":             {budget: "spec: {minAvailable: 50%, " + selector + "}", atNight: "spec.minAvailable=0"},
		"a maximum":                {budget: "spec: {maxUnavailable: 0, " + selector + "}", atNight: `spec.maxUnavailable="100%"`},
		"an empty selector":        {budget: "spec: {minAvailable: 1, selector: {}}", atNight: "spec.minAvailable=0"},
		"no selector":              {budget: "spec: {minAvailable: 1}"},
		"no limit":                 {budget: "spec: {" + selector + "}"},
		"one that allows all":      {budget: "spec: {minAvailable: 0, " + selector + "}"},
		"an operator's":            {budget: "{metadata: {ownerReferences: [{kind: App, controller: true}]}, spec: {minAvailable: 1, " + selector + "}}"},
		"it covers one that is up": {budget: "spec: {minAvailable: 1, " + selector + "}", apiAnnotations: "offhours/exclude: 'true'"},
		"set again at night": {
			budget: "spec: {minAvailable: 2, " + selector + "}", edit: "spec: {minAvailable: 1}",
			atNight: "spec.minAvailable=1", inTheMorning: "spec.minAvailable=1",
		},
		"stripped of its labels": {budget: "spec: {minAvailable: 2, " + selector + "}", edit: "metadata: {labels: null}", atNight: "spec.minAvailable=0"},
	} {
		s := newScene(t)
		const spec = "spec: {replicas: 3, template: {metadata: {labels: {tier: front}}}}"
		web := s.create("deploy/web", "metadata: {annotations: {offhours/stop-replicas: '1'}}\n"+spec)
		api := s.create("deploy/api", "metadata: {annotations: {"+c.apiAnnotations+"}}\n"+spec)
		budget := s.create("pdb/front", c.budget)
		before := s.fields(budget)
		reconcileAll := func(now time.Time) string {
			for _, ref := range []decide.Ref{web, api, budget} {
				s.reconcile(ref, now)
			}
			return s.changesSince(before, budget)
		}
		if reconcileAll(night); c.edit != "" {
			s.patch(budget, c.edit)
		}
		got := []string{reconcileAll(night), reconcileAll(day.Add(24 * time.Hour)), fmt.Sprint(s.objects[budget].GetLabels())}
		if diff := cmp.Diff([]string{c.atNight, c.inTheMorning, "map[]"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
