package migrate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kube-offhours/offhours/internal/command/manifest"
	"github.com/kube-offhours/offhours/internal/command/migrate/rewrite"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/view"
)

// night is a Friday.
var night = time.Date(2027, 1, 8, 22, 0, 0, 0, time.UTC)

type annotations = map[string]string

func must[Value any](value Value, err error) func(*testing.T) Value {
	return func(t *testing.T) Value {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func filesOf(t *testing.T, text string) []manifest.File {
	t.Helper()
	return must(manifest.Open([]string{"-"}, strings.NewReader(text)))(t)
}

// convertText returns the Report and the converted manifests.
func convertText(t *testing.T, options Options, text string) (Report, string) {
	t.Helper()
	if options.Now.IsZero() {
		options.Now = night
	}
	if options.Length == 0 {
		options.Length = 2 * view.Week
	}
	source := must(manifest.ReadInput(filesOf(t, text), "shop", ""))(t)
	if len(source.Findings) > 0 {
		t.Fatal(source.Findings)
	}
	plan := must(NewPlan(t.Context(), options, must(ReadFiles(source, options))(t)))(t)
	converted := rewrite.Join(plan.Rewrite(source))
	return plan.Report(), string(converted)
}

// object is a manifest whose spec is given as JSON.
func object(kind, name string, with annotations, spec string) string {
	versions := map[string]string{"Service": "v1", "SleepInfo": "kube-green.com/v1alpha1"}
	if known := kinds.Named(kinds.Catalogue, kind); known != nil {
		versions[kind] = known.GVK.GroupVersion().String()
	}
	encoded, _ := json.Marshal(with)
	return fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "labels": {"app": %[3]q}, "annotations": %s}, "spec": %s}`+"\n",
		versions[kind], kind, name, encoded, spec)
}

func namespace(with annotations) string { return object("Namespace", "shop", with, "{}") }

func deployment(name string, replicas int, with annotations) string {
	return object("Deployment", name, with, fmt.Sprintf(`{"replicas": %d}`, replicas))
}

func hpa(target string, minimum int, with annotations) string {
	return object("HorizontalPodAutoscaler", target, with,
		fmt.Sprintf(`{"minReplicas": %d, "maxReplicas": 9, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": %q}}`, minimum, target))
}

// outline is the new annotations of each object that gets any, without their prefix.
func outline(report Report) map[string]string {
	all := map[string]string{}
	for _, e := range report.Objects {
		var pairs []string
		for _, key := range policy.Keys {
			if value, ok := e.New[key]; ok {
				pairs = append(pairs, key.Name()+"="+value)
			}
		}
		if len(pairs) > 0 {
			all[e.Ref.String()] = strings.Join(pairs, " | ")
		}
	}
	return all
}

func differencesIn(report Report) (all []Difference) {
	for _, e := range report.Objects {
		all = append(all, e.Differences...)
	}
	return all
}

func wordsOf(report Report) string {
	return fmt.Sprint(report.Remarks, mapped(report.Objects, func(e Entry) string { return fmt.Sprint(e.Remarks, e.Adopts, e.Error) }))
}

func TestConvertedManifestsHaveTheTimelinesOfTheCases(t *testing.T) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/downscaler.jsonl"))(t)) {
		var c struct {
			Tool        ToolName
			Annotations annotations
			Replicas    int
			From        time.Time
			For         string
			Timeline    view.Timeline
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		length := must(time.ParseDuration(c.For))(t)
		report, converted := convertText(t, Options{Tool: c.Tool, Now: c.From, Length: length}, deployment("web", c.Replicas, c.Annotations))
		set := must(manifest.Read(filesOf(t, converted), "shop", "check"))(t)
		snapshot := &view.Snapshot{Fleet: set.Fleet, Now: c.From, FromFiles: true}
		got := must(snapshot.Timeline(t.Context(), set.Fleet.Workloads()[0], c.From, c.From.Add(length)))(t)
		if diff := cmp.Diff(c.Timeline, got); diff != "" || len(differencesIn(report)) > 0 || strings.Contains(converted, "downscaler/") {
			t.Errorf("%s %v became %s with the differences %v (-want +got):\n%s", c.Tool, c.Annotations, converted, differencesIn(report), diff)
		}
	}
}

// The comparison plays the old rules by themselves, so it checks the conversion.
func TestAnyWeeklySpansInOneZoneKeepTheirHours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	spans := func(zone string) string {
		var items []string
		for range 1 + random.IntN(3) {
			days := []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}
			times := []string{"00:00", "05:30", "08:00", "12:00", "19:45", "23:59", "24:00"}
			items = append(items, fmt.Sprintf("%s-%s %s-%s %s", pick(days...), pick(days...), pick(times[:6]...), pick(times...), zone))
		}
		return strings.Join(items, ",")
	}
	for range 60 {
		zone, tool := pick("UTC", "Europe/Berlin", "Australia/Lord_Howe"), ToolName(pick("kube-downscaler", "go-kube-downscaler"))
		key := func() string {
			return "downscaler/" + pick("uptime", "downtime", "upscale-period", "downscale-period", "force-uptime", "force-downtime")
		}
		input := namespace(annotations{key(): spans(zone)}) + deployment("own", 2, annotations{key(): spans(zone)}) + deployment("heir", 2, nil)
		// The two weeks have the beginning of summer time in Europe, and its end in Australia.
		report, converted := convertText(t, Options{Tool: tool, Now: time.Date(2027, 3, 24, 0, 0, 0, 0, time.UTC)}, input)
		if differences := differencesIn(report); len(differences) > 0 {
			t.Errorf("%s:\n%sbecame\n%swhich differs in %v", tool, input, converted, differences)
		}
	}
}

const (
	office      = "Mon-Fri 08:00-20:00 Europe/Berlin"
	officeHours = "hours=Mon-Fri 08:00-20:00 | timezone=Europe/Berlin"
)

func sleepInfo(name, spec string) string { return object("SleepInfo", name, nil, spec) }

// pausing returns a SleepInfo that only pauses ScaledObjects.
func pausing(count string) string {
	return sleepInfo("nights", `{"weekdays": "1-5", "sleepAt": "20:00", "suspendDeployments": false, "suspendStatefulSets": false,
		"patches": [{"target": {"group": "keda.sh", "kind": "ScaledObject"},
		"patch": "- {op: add, path: /metadata/annotations/autoscaling.keda.sh~1paused-replicas, value: '`+count+`'}"}]}`)
}

func TestSleepInfosFromBugReports(t *testing.T) {
	const nights = "start=Mon-Fri 07:00 | stop=Mon-Fri 19:00 | timezone=UTC"
	for file, c := range map[string]struct {
		want map[string]string
		says string
	}{
		"keda-patch-only":         {want: map[string]string{"deployment/mailer": nights}},
		"keda-patch-with-include": {want: map[string]string{"deployment/mailer": nights, "deployment/indexer": nights}},
		"include-two-names":       {want: map[string]string{"deployment/front": nights}, says: "its includeRef matches no StatefulSet"},
	} {
		report, _ := convertText(t, Options{Tool: KubeGreen}, string(must(os.ReadFile("testdata/"+file+".yaml"))(t)))
		if diff := cmp.Diff(c.want, outline(report)); diff != "" || len(differencesIn(report)) > 0 || !strings.Contains(wordsOf(report), c.says) {
			t.Errorf("%s: it says %s, and differs in %v (-want +got):\n%s", file, wordsOf(report), differencesIn(report), diff)
		}
	}
}

func TestSpansThatOnlyThePythonToolRejects(t *testing.T) {
	for _, downtime := range []string{
		"Sat-Sun 00:00-24:00 Etc/GMT-1", "Sat-Sun 00:00-24:00 America/Port-au-Prince", "Sat-Sun  00:00-24:00 UTC",
		"2027-01-11T00:00:00Z-2027-01-13T00:00:00Z", "2027-01-11T00:00:00+00:00 - 2027-01-13T00:00:00+00:00",
		"never,Sat-Sun 00:00-24:00 UTC",
	} {
		for tool, isRejected := range map[ToolName]bool{KubeDownscaler: true, GoKubeDownscaler: false} {
			report, _ := convertText(t, Options{Tool: tool}, deployment("web", 3, annotations{"downscaler/downtime": downtime}))
			if web := report.Objects[0]; web.IsCompared == isRejected || (len(web.New) == 0) != isRejected || strings.Contains(wordsOf(report), "is rejected") != isRejected {
				t.Errorf("%s, %q: got %+v", tool, downtime, web)
			}
		}
	}
}

func TestConversions(t *testing.T) {
	withStatefulSets := map[string]string{"include-resources": "deployments,statefulsets"}
	one := func(with annotations) string { return deployment("web", 3, with) }
	officeNamespace := namespace(annotations{"downscaler/uptime": office})
	for _, c := range []struct {
		name     string
		tool     ToolName
		defaults map[string]string
		input    string
		want     map[string]string
		// says is a part of a remark, and keeps is an old annotation that has to stay.
		says, keeps string
		differs     bool
	}{
		{
			name: "a Namespace covers only the kinds that were scaled", tool: GoKubeDownscaler,
			input: officeNamespace + one(nil) + object("StatefulSet", "db", nil, `{"replicas": 1}`),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment"},
		},
		{
			name: "defaults go on the Namespace, and what they spared is excluded", tool: KubeDownscaler,
			defaults: map[string]string{
				"default-uptime": "08:00-20:00", "default-timezone": "Europe/Berlin", "default-weekframe": "Mon-Fri",
				"downtime-replicas": "1", "exclude-deployments": "web", "include-resources": "deployments,cronjobs",
			},
			input: namespace(nil) + one(nil) + deployment("web-2", 3, annotations{"downscaler/downtime-replicas": "0", "downscaler/grace-period": "1800"}),
			want: map[string]string{
				"namespace/shop": officeHours + " | stop-replicas=1 | kinds=deployment,cronjob",
				"deployment/web": "exclude=true", "deployment/web-2": "stop-replicas=0 | grace=30m",
			},
			says: "--default-hours",
		},
		{
			name: "a pattern of the Go tool matches a part of the name", tool: GoKubeDownscaler, defaults: map[string]string{"exclude-namespaces": "ho"},
			input: officeNamespace + one(nil), want: map[string]string{}, says: "leave out this namespace", keeps: "downscaler/uptime",
		},
		{
			name: "Python takes a workload's downtime out of its Namespace's uptime", tool: KubeDownscaler,
			input: officeNamespace + one(annotations{"downscaler/downtime": "Fri-Fri 12:00-24:00 Europe/Berlin"}),
			want: map[string]string{
				"namespace/shop": officeHours + " | kinds=deployment",
				"deployment/web": "hours=Mon-Thu 08:00-20:00; Fri 08:00-12:00 | timezone=Europe/Berlin",
			},
		},
		{
			name: "Go takes the nearest schedule whole", tool: GoKubeDownscaler,
			input: officeNamespace + one(annotations{"downscaler/downtime": "Fri-Fri 12:00-24:00 Europe/Berlin"}),
			want: map[string]string{
				"namespace/shop": officeHours + " | kinds=deployment",
				"deployment/web": "hours=Sat-Thu 00:00-24:00; Fri 00:00-12:00 | timezone=Europe/Berlin",
			},
		},
		{
			name: "only Go lets a workload undo its Namespace's exclusion", tool: GoKubeDownscaler,
			input: namespace(annotations{"downscaler/exclude": "true"}) + one(annotations{"downscaler/exclude": "false", "downscaler/uptime": office}),
			want:  map[string]string{"namespace/shop": "exclude=true", "deployment/web": officeHours + " | exclude=false"},
		},
		{
			name: "Python does not", tool: KubeDownscaler,
			input: namespace(annotations{"downscaler/exclude": "yes"}) + one(annotations{"downscaler/exclude": "false", "downscaler/uptime": office}),
			want:  map[string]string{"namespace/shop": "exclude=true", "deployment/web": officeHours + " | exclude=true"},
		},
		{
			name: "an uptime of always cancels the Namespace's", tool: KubeDownscaler,
			input: officeNamespace + one(annotations{"downscaler/uptime": "always"}),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment", "deployment/web": "start=never | stop=never"},
		},
		{
			name: "exclude-until", tool: KubeDownscaler, input: one(annotations{"downscaler/uptime": office, "downscaler/exclude-until": "2027-01-12"}),
			want: map[string]string{"deployment/web": officeHours + " | awake-until=2027-01-12T00:00:00Z"},
		},
		{
			name: "a period to scale down in, and none to scale up in", tool: GoKubeDownscaler,
			input: one(annotations{"downscaler/downscale-period": "Mon-Sun 19:00-19:30 UTC"}),
			want:  map[string]string{"deployment/web": "start=never | stop=Mon-Sun 19:00 | timezone=UTC"},
		},
		{
			name: "two periods", tool: KubeDownscaler,
			input: one(annotations{"downscaler/downscale-period": "Mon-Fri 20:00-21:00 Europe/Berlin", "downscaler/upscale-period": "Mon-Fri 08:00-09:00 Europe/Berlin"}),
			want:  map[string]string{"deployment/web": officeHours}, says: "raised between the periods",
		},
		{
			name: "an uptime in two zones", tool: GoKubeDownscaler, input: one(annotations{"downscaler/uptime": office + ",Sun-Thu 09:00-17:00 EST"}),
			want: map[string]string{"deployment/web": "hours=Mon-Fri 08:00-20:00 Europe/Berlin; Sun-Thu 09:00-17:00 -05:00 | timezone=Europe/Berlin"},
		},
		{
			name: "a downtime in two zones", tool: GoKubeDownscaler,
			input: one(annotations{"downscaler/downtime": "Mon-Sun 00:00-04:00 UTC,Mon-Sun 04:00-07:00 Europe/Berlin"}),
			want:  map[string]string{"deployment/web": "hours=Mon-Sun 06:00-24:00 | timezone=UTC"}, says: "summer time", keeps: "downscaler/downtime",
		},
		{
			name: "dates to be up on", tool: KubeDownscaler,
			input: one(annotations{"downscaler/uptime": office + ",2027-01-15T18:00:00+01:00-2027-01-17T10:00:00+01:00"}),
			want: map[string]string{
				"deployment/web": "hours=Mon-Fri 08:00-20:00; 2027-01-15 18:00-24:00; 2027-01-16 00:00-24:00; 2027-01-17 00:00-10:00 | timezone=Europe/Berlin",
			},
		},
		{
			name: "dates to be down on", tool: KubeDownscaler,
			input: one(annotations{"downscaler/uptime": office, "downscaler/downtime": "2027-01-11T21:00:00+01:00-2027-01-14T23:59:59+01:00"}),
			want:  map[string]string{"deployment/web": officeHours + " | holidays=2027-01-12..2027-01-14"},
		},
		{
			name: "dates to be down on, and no other schedule", tool: GoKubeDownscaler,
			input: one(annotations{"downscaler/downtime": "2027-01-12T00:00:00+09:00 - 2027-01-14T00:00:00+09:00"}),
			want:  map[string]string{"deployment/web": "hours=Mon-Sun 00:00-24:00 | timezone=+09:00 | holidays=2027-01-12..2027-01-13"},
		},
		{
			name: "a part of a day cannot be taken off", tool: KubeDownscaler,
			input: one(annotations{"downscaler/uptime": office, "downscaler/downtime": "2027-01-12T12:00:00+01:00-2027-01-12T14:00:00+01:00"}),
			want:  map[string]string{"deployment/web": officeHours}, says: "only whole days", keeps: "downscaler/downtime", differs: true,
		},
		{
			name: "a downtime that has begun", tool: GoKubeDownscaler, input: one(annotations{"downscaler/downtime": "until 2027-01-12T06:00:00Z"}),
			want: map[string]string{"deployment/web": "start=never | stop=never | asleep-until=2027-01-12T06:00:00Z"},
		},
		{
			name: "a span that never matched", tool: KubeDownscaler, input: one(annotations{"downscaler/uptime": "Mon-Fri 20:00-08:00 UTC"}),
			want: map[string]string{"deployment/web": "hours=on-demand"}, says: "never matches",
		},
		{
			name: "what the tool cannot read stays awake", tool: GoKubeDownscaler,
			input: officeNamespace + one(annotations{"downscaler/uptime": office, "downscaler/downtime": "never"}),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment", "deployment/web": "exclude=true"},
			says:  "cannot stand beside", keeps: "downscaler/downtime",
		},
		{
			name: "a span without a zone", tool: KubeDownscaler, input: one(annotations{"downscaler/uptime": "Mon-Fri 08:00-20:00"}),
			want: map[string]string{}, says: "--default-timezone", keeps: "downscaler/uptime",
		},
		{
			name: "the other tool's floor", tool: GoKubeDownscaler, input: one(annotations{"downscaler/uptime": office, "downscaler/downtime-replicas": "1"}),
			want: map[string]string{"deployment/web": officeHours}, says: "does not read", keeps: "downscaler/downtime-replicas",
		},
		{
			name: "an HPA's settings move to its workload", tool: KubeDownscaler,
			input: one(annotations{"downscaler/exclude": "true"}) + hpa("web", 3, annotations{"downscaler/uptime": office, "downscaler/downtime-replicas": "1"}),
			want:  map[string]string{"deployment/web": officeHours + " | stop-replicas=1 | exclude=false"}, says: "move to deployment/web",
		},
		{
			name: "an HPA without its workload", tool: KubeDownscaler, input: hpa("web", 3, annotations{"downscaler/uptime": office}),
			want: map[string]string{}, says: "was not found", keeps: "downscaler/uptime",
		},
		{
			name: "a kind that offhours does not scale", tool: GoKubeDownscaler, input: object("Service", "web", annotations{"downscaler/uptime": office}, "{}"),
			want: map[string]string{}, says: "it scales services, and offhours does not", keeps: "downscaler/uptime",
		},
		{
			name: "a schedule of offhours that is there stays", tool: KubeDownscaler,
			input: one(annotations{"downscaler/uptime": office, "offhours/start": "Mon-Fri 07:00", "offhours/stop": "Mon-Fri 18:00"}),
			want:  map[string]string{}, says: "already has", differs: true,
		},
		{
			name: "what was excluded from the old tool to try offhours keeps its schedule", tool: GoKubeDownscaler,
			input: officeNamespace + one(annotations{"downscaler/exclude": "true", "offhours/hours": "Mon-Fri 09:00-17:00"}),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment"}, says: `in place of offhours/exclude "true"`, differs: true,
		},
		{
			name: "what only offhours knows is not compared", tool: GoKubeDownscaler,
			input: namespace(annotations{"offhours/hours": "Mon-Fri 09:00-17:00"}) + one(nil), want: map[string]string{},
		},
		{
			name: "a selector that is there leaves a workload out", tool: GoKubeDownscaler,
			input: namespace(annotations{"downscaler/uptime": office, "offhours/selector": "app=api"}) + one(nil) + deployment("api", 1, nil),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment", "deployment/web": officeHours},
		},
		{
			name: "the kinds that have to be switched on are named", tool: GoKubeDownscaler,
			defaults: map[string]string{"include-resources": "daemonsets,prometheuses,jobs"},
			input:    officeNamespace + object("Prometheus", "main", nil, `{"storage": {"volumeClaimTemplate": {}}}`) + object("DaemonSet", "agent", nil, "{}"),
			want:     map[string]string{"namespace/shop": officeHours + " | kinds=daemonset,job,prometheus.monitoring.coreos.com"},
			says:     "needs daemonsets.apps,prometheuses.monitoring.coreos.com in --extra-kinds",
		},
		{
			name: "data that the old tool dropped is dropped still", tool: GoKubeDownscaler, defaults: withStatefulSets,
			input: officeNamespace + object("StatefulSet", "db", nil, `{"template": {"spec": {"volumes": [{"name": "data", "emptyDir": {}}]}}}`),
			want:  map[string]string{"namespace/shop": officeHours + " | kinds=deployment,statefulset", "statefulset/db": "discard-data=true"}, says: "each sleep loses it",
		},
		{
			name: "data that the old tool kept is kept", tool: GoKubeDownscaler, defaults: withStatefulSets,
			input: officeNamespace +
				object("StatefulSet", "db", annotations{"downscaler/exclude": "true"}, `{"template": {"spec": {"volumes": [{"name": "data", "emptyDir": {}}]}}}`),
			want: map[string]string{"namespace/shop": officeHours + " | kinds=deployment,statefulset", "statefulset/db": "exclude=true"},
		},
		{
			name: "volumes are never deleted", tool: KubeDownscaler,
			input: object("StatefulSet", "db", annotations{"downscaler/uptime": office}, `{"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}`),
			want:  map[string]string{"statefulset/db": officeHours}, says: "deletes its volumes", differs: true,
		},
		{
			name: "a SleepInfo brings its Namespace", tool: KubeGreen,
			input: one(nil) + deployment("api", 1, nil) + sleepInfo("nights", `{"weekdays": "1-5", "sleepAt": "20:00", "wakeUpAt": "8:00", "timeZone": "Europe/Rome",
				"suspendCronJobs": true, "excludeRef": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}]}`),
			want: map[string]string{
				"namespace/shop": "start=Mon-Fri 08:00 | stop=Mon-Fri 20:00 | timezone=Europe/Rome | kinds=deployment,statefulset,cronjob",
				"deployment/api": "exclude=true",
			},
			says: "remove it only after",
		},
		{
			name: "two SleepInfos with the same hours, for different labels", tool: KubeGreen,
			input: one(nil) + deployment("api", 1, nil) + deployment("spared", 1, nil) +
				sleepInfo("web", `{"weekdays": "1-5", "sleepAt": "20:00", "wakeUpAt": "08:00", "includeRef": [{"matchLabels": {"app": "web"}}]}`) +
				sleepInfo("api", `{"weekdays": "1-5", "sleepAt": "20:00", "wakeUpAt": "08:00", "includeRef": [{"matchLabels": {"app": "api"}}]}`),
			want: map[string]string{
				"namespace/shop": "start=Mon-Fri 08:00 | stop=Mon-Fri 20:00 | timezone=UTC | kinds=deployment,statefulset | selector=app=web",
				"deployment/api": "start=Mon-Fri 08:00 | stop=Mon-Fri 20:00 | timezone=UTC",
			},
		},
		{
			name: "a SleepInfo without a wake, for one workload", tool: KubeGreen,
			input: one(nil) + deployment("api", 1, nil) + sleepInfo("nights", `{"weekdays": "*", "sleepAt": "*/6:30",
				"includeRef": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}]}`),
			want: map[string]string{"deployment/web": "start=never | stop=30 */6 * * * | timezone=UTC"}, says: "made later",
		},
		{
			name: "a SleepInfo wakes only what it has put to sleep", tool: KubeGreen,
			input: one(nil) + sleepInfo("nights", `{"weekdays": "1-5", "sleepAt": "20:00", "wakeUpAt": "08:00"}`) +
				sleepInfo("saturday", `{"weekdays": "6", "sleepAt": "14:00", "wakeUpAt": "10:00"}`),
			want: map[string]string{
				"namespace/shop": "start=Mon-Fri 08:00; Sat 10:00 | stop=Mon-Fri 20:00; Sat 14:00 | timezone=UTC | kinds=deployment,statefulset",
			},
			differs: true,
		},
		{
			name: "a good span before a rejected one", tool: KubeDownscaler, want: map[string]string{}, says: "may have slept", keeps: "downscaler/downtime",
			input: one(annotations{"downscaler/downtime": "Sat-Sun 00:00-24:00 UTC, Mon-Fri 20:00-24:00 Etc/GMT-1"}),
		},
		{
			name: "an end at 23:59", tool: KubeDownscaler, input: one(annotations{"downscaler/uptime": "Mon-Fri 00:00-23:59 UTC"}),
			want: map[string]string{"deployment/web": "hours=Mon-Fri 00:00-23:59 | timezone=UTC"}, says: "now stays up until midnight",
		},
		{
			name: "a pause above 0", tool: KubeGreen, input: one(nil) + scaledObject("web", annotations{}) + pausing("1"),
			want: map[string]string{"deployment/web": "start=never | stop=Mon-Fri 20:00 | timezone=UTC | stop-replicas=1"},
		},
		{
			name: "a pause of a workload that is not there", tool: KubeGreen, input: scaledObject("web", annotations{}) + pausing("0"),
			want: map[string]string{}, says: "the one that this scales was not found",
		},
		{
			name: "a pause that offhours cannot make", tool: KubeGreen, input: one(nil) + scaledObject("web", annotations{}) + pausing("many"),
			want: map[string]string{}, says: "the SleepInfo nights patches it at night",
		},
		{
			name: "a patch of another field", tool: KubeGreen,
			input: sleepInfo("nights", `{"weekdays": "1-5", "sleepAt": "20:00", "suspendStatefulSets": false,
				"patches": [{"target": {"group": "apps", "kind": "StatefulSet"}, "patch": "- {op: add, path: /spec/minReadySeconds, value: 0}"}]}`),
			want: map[string]string{"namespace/shop": "start=never | stop=Mon-Fri 20:00 | timezone=UTC | kinds=deployment"}, says: "applies no patches",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := Options{Tool: c.tool, Defaults: c.defaults}
			report, converted := convertText(t, options, c.input)
			if diff := cmp.Diff(c.want, outline(report)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if differences := differencesIn(report); (len(differences) > 0) != c.differs {
				t.Errorf("the differences are %v", differences)
			}
			if !strings.Contains(wordsOf(report), c.says) {
				t.Errorf("it does not say %q: %s", c.says, wordsOf(report))
			}
			if keepsAny := strings.Contains(converted, "downscaler/"); keepsAny != (c.keeps != "") || !strings.Contains(converted, c.keeps) {
				t.Errorf("it is to keep %q:\n%s", c.keeps, converted)
			}
			if set := must(manifest.Read(filesOf(t, converted), "shop", "check"))(t); set.Count(manifest.Error) > 0 {
				t.Errorf("check finds %v", set.Findings)
			}
			if _, again := convertText(t, options, converted); again != converted {
				t.Errorf("a second run changes\n%sinto\n%s", converted, again)
			}
		})
	}
}

func TestDefaultsComeFromTheOldDeployment(t *testing.T) {
	const input = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaler, namespace: shop}
spec:
  template:
    spec:
      containers:
      - {name: proxy, image: proxy}
      - name: main
        image: registry.example.com:5000/mirror/py-kube-downscaler:25.4
        args: [--interval=60, --include-resources, "deployments,statefulsets", "--downtime-replicas=$(FLOOR)"]
        envFrom: [{configMapRef: {name: settings}}]
        env: [{name: FLOOR, value: "2"}, {name: DOWNTIME_REPLICAS, value: "5"}, {name: GRACE_PERIOD, value: "60"}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {DEFAULT_UPTIME: Mon-Fri 08:00-20:00 Europe/Berlin}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
`
	report, _ := convertText(t, Options{Tool: KubeDownscaler, Defaults: map[string]string{"grace-period": "0"}}, input)
	want := map[string]string{
		"namespace/shop": officeHours + " | stop-replicas=2 | grace=0 | kinds=deployment,statefulset", "deployment/scaler": "exclude=true",
	}
	if diff := cmp.Diff(want, outline(report)); diff != "" || report.Controller != "shop/scaler" {
		t.Errorf("with the controller %q (-want +got):\n%s", report.Controller, diff)
	}
}
