package kubegreen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-openapi/jsonpointer"
	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/command/migrate/old"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
)

// SleepInfo is the kind in which kube-green takes its settings.
var SleepInfo = schema.GroupKind{Group: "kube-green.com", Kind: "SleepInfo"}

// IsSleepInfo reports whether an object is of that kind.
func IsSleepInfo(o *old.Object) bool { return o.GroupVersionKind().GroupKind() == SleepInfo }

// spec is that of a SleepInfo.
type spec struct {
	Weekdays            string   `json:"weekdays"`
	SleepAt             string   `json:"sleepAt"`
	WakeUpAt            string   `json:"wakeUpAt"`
	TimeZone            string   `json:"timeZone"`
	SuspendDeployments  *bool    `json:"suspendDeployments"`
	SuspendStatefulSets *bool    `json:"suspendStatefulSets"`
	SuspendCronJobs     bool     `json:"suspendCronJobs"`
	IncludeRef          []filter `json:"includeRef"`
	ExcludeRef          []filter `json:"excludeRef"`
	Patches             []patch  `json:"patches"`
}

type sleepInfo struct {
	spec
	object *old.Object
	// wake is nil if the SleepInfo only puts to sleep.
	sleep, wake *cron.SpecSchedule
}

func specOf(o *old.Object) (s spec, _ error) {
	fields, _, _ := unstructured.NestedMap(o.Object, "spec")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s); err != nil {
		return s, fmt.Errorf("its spec cannot be read: %w", err)
	}
	return s, nil
}

func readSleepInfo(o *old.Object) (info *sleepInfo, err error) {
	info = &sleepInfo{object: o}
	if info.spec, err = specOf(o); err != nil {
		return nil, err
	}
	if info.sleep, err = info.firings("sleepAt", info.SleepAt); err != nil || info.WakeUpAt == "" {
		return info, err
	}
	info.wake, err = info.firings("wakeUpAt", info.WakeUpAt)
	return info, err
}

// PatchedKinds returns the kinds that a SleepInfo has patches for.
func PatchedKinds(o *old.Object) (all []schema.GroupKind) {
	s, _ := specOf(o) // The fault is reported when the SleepInfo is translated.
	for _, p := range s.Patches {
		all = append(all, p.kind())
	}
	return all
}

// Settings returns the fields of a SleepInfo's spec, as people read them.
func (t *Tool) Settings(o *old.Object) map[string]string {
	if !IsSleepInfo(o) {
		return nil
	}
	fields, _, _ := unstructured.NestedMap(o.Object, "spec")
	texts := map[string]string{}
	for name, value := range fields {
		if text, ok := value.(string); ok {
			texts[name] = text
		} else if encoded, err := json.Marshal(value); err == nil {
			texts[name] = string(encoded)
		}
	}
	return texts
}

func (s spec) zoneName() string { return cmp.Or(s.TimeZone, "UTC") }

// cron is what kube-green makes of a time. Both its hour and its minute may be any field of a cron expression.
func (s spec) cron(at string) string {
	hour, minute, _ := strings.Cut(at, ":")
	return fmt.Sprintf("%s %s * * %s", minute, hour, s.Weekdays)
}

func (s spec) firings(field, at string) (*cron.SpecSchedule, error) {
	parsed, err := cron.ParseStandard("CRON_TZ=" + s.zoneName() + " " + s.cron(at))
	firings, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, fmt.Errorf("%s %s on the weekdays %s is no schedule: %w", field, usertext.Quote(at), usertext.Quote(s.Weekdays), err)
	}
	return firings, nil
}

// entry writes a time for offhours/start or offhours/stop, in a schedule that has the given zone.
func (s *sleepInfo) entry(at, zone string) string {
	entry := s.cron(at)
	if clock, err := time.Parse("15:04", at); err == nil {
		var days old.Days
		for day := range days {
			days[day] = s.sleep.Dow&(1<<day) != 0
		}
		entry = days.String() + " " + clock.Format("15:04")
	}
	if s.zoneName() != zone {
		entry += " " + s.zoneName()
	}
	return entry
}

// floorOf reports whether the SleepInfo puts a kind to sleep in the way of offhours, and at which count.
func (s spec) floorOf(kind *kinds.Kind) (int32, bool) {
	for _, p := range s.Patches {
		if floor, ok := p.floorOf(kind); ok {
			return floor, true
		}
	}
	switch kind.GVK.GroupKind() {
	case kinds.Deployments.GVK.GroupKind():
		return 0, ptr.Deref(s.SuspendDeployments, true)
	case kinds.StatefulSets.GVK.GroupKind():
		return 0, ptr.Deref(s.SuspendStatefulSets, true)
	case kinds.CronJobs.GVK.GroupKind():
		return 0, s.SuspendCronJobs
	default:
		return 0, false
	}
}

func (s spec) kindsAmong(known []*kinds.Kind) []*kinds.Kind {
	return slices.DeleteFunc(slices.Clone(known), func(kind *kinds.Kind) bool {
		_, isCovered := s.floorOf(kind)
		return !isCovered || kind.Role != kinds.Workload
	})
}

// hasReachOf reports whether two SleepInfos are for the same kinds and labels.
func (s spec) hasReachOf(other *sleepInfo, known []*kinds.Kind) bool {
	return s.selector() == other.selector() && slices.Equal(s.kindsAmong(known), other.kindsAmong(known))
}

// filter is an item of includeRef or excludeRef. It has either a name, or labels.
type filter struct {
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	MatchLabels map[string]string `json:"matchLabels"`
}

func (f filter) namesKindOf(o *old.Object) bool {
	return f.Name != "" && schema.FromAPIVersionAndKind(f.APIVersion, f.Kind).GroupKind() == o.GroupVersionKind().GroupKind()
}

// selects reports whether the SleepInfo covers an object. kube-green makes one selector of all filters, so an object needs
// every included label, and every included name of its kind, and any one excluded label is enough to spare it.
func (s spec) selects(o *old.Object) bool {
	matchesOf := func(filters []filter) (matches []bool) {
		for _, f := range filters {
			if f.namesKindOf(o) {
				matches = append(matches, f.Name == o.GetName())
			}
			for name, value := range f.MatchLabels {
				has, isThere := o.GetLabels()[name]
				matches = append(matches, isThere && has == value)
			}
		}
		return matches
	}
	return !slices.Contains(matchesOf(s.IncludeRef), false) && !slices.Contains(matchesOf(s.ExcludeRef), true)
}

// rivalNames returns the names in includeRef of a kind that has several there, so that no object of it is covered.
func (s spec) rivalNames() (kind string, names []string) {
	byKind := map[string][]string{}
	for _, f := range s.IncludeRef {
		if f.Name != "" && !slices.Contains(byKind[f.Kind], f.Name) {
			byKind[f.Kind] = append(byKind[f.Kind], f.Name)
		}
		if len(byKind[f.Kind]) > 1 {
			kind = cmp.Or(kind, f.Kind)
		}
	}
	return kind, byKind[kind]
}

// covers reports whether kube-green patches an object for the SleepInfo, if it has a patch for its kind.
func (s spec) covers(o *old.Object) bool { return s.selects(o) && metav1.GetControllerOf(o) == nil }

// selector returns the filters' labels as a value of offhours/selector.
func (s spec) selector() string {
	var terms []string
	add := func(filters []filter, operator string) {
		for _, f := range filters {
			for _, name := range slices.Sorted(maps.Keys(f.MatchLabels)) {
				terms = append(terms, name+operator+f.MatchLabels[name])
			}
		}
	}
	add(s.IncludeRef, "=")
	add(s.ExcludeRef, "!=")
	return strings.Join(terms, ",")
}

// patch is a JSON patch that kube-green applies to all objects of a kind.
type patch struct {
	Target metav1.GroupKind `json:"target"`
	Patch  string           `json:"patch"`
}

func (p patch) kind() schema.GroupKind { return schema.GroupKind(p.Target) }

// valueFor reports whether the patch sets just the field that offhours sets on a kind, and to what.
func (p patch) valueFor(kind *kinds.Kind) (kinds.JSON, bool) {
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	if err := yaml.Unmarshal([]byte(p.Patch), &operations); err != nil || len(operations) != 1 || p.kind() != kind.GVK.GroupKind() {
		return "", false
	}
	only := operations[0]
	pointer, err := jsonpointer.New(only.Path)
	return kinds.JSON(only.Value), err == nil && slices.Contains([]string{"add", "replace"}, only.Op) && slices.Equal(pointer.DecodedTokens(), kind.Field)
}

// floorOf reports whether the patch does just what offhours does to a kind of workload or to a ScaledObject, and
// to which count.
func (p patch) floorOf(kind *kinds.Kind) (int32, bool) {
	value, setsField := p.valueFor(kind)
	switch {
	case !setsField || (kind.Role != kinds.Workload && kind != kinds.ScaledObjects):
		return 0, false
	case kind.Switch != nil:
		return 0, value == kind.Switch.Off
	default:
		floor, err := countOf(value, kind)
		return floor.N, err == nil && value != kinds.Absent
	}
}
