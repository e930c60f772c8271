// Package kubegreen reads kube-green's SleepInfos, and the Secrets in which it keeps the counts. It does no I/O.
package kubegreen

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/command/migrate/old"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
)

// Tool is an old.Tool. It is not safe for concurrent use.
type Tool struct {
	// infos is by namespace, and has only those that could be read.
	infos   map[string][]*sleepInfo
	saved   map[objectName]old.Saved
	known   []*kinds.Kind
	remarks []old.Remark
}

// New finds the SleepInfos and their Secrets among the objects. known is the kinds that offhours can scale there.
func New(objects []*old.Object, known []*kinds.Kind) (*Tool, error) {
	t := &Tool{infos: map[string][]*sleepInfo{}, saved: map[objectName]old.Saved{}, known: known}
	for _, o := range objects {
		if !IsSleepInfo(o) {
			continue
		}
		if info, err := readSleepInfo(o); err != nil {
			t.remarks = append(t.remarks, old.Loss(o, "%v", err))
		} else {
			t.infos[o.GetNamespace()] = append(t.infos[o.GetNamespace()], info)
			t.remarks = append(t.remarks, t.remarksOn(info)...)
		}
	}
	return t, t.readSecrets(objects)
}

// Remarks implements old.Tool.
func (t *Tool) Remarks(objects []*old.Object) []old.Remark {
	remarks := slices.Clone(t.remarks)
	for _, o := range objects {
		for _, info := range t.infos[o.GetNamespace()] {
			if info.isOnlyPatched(o) {
				remarks = append(remarks, old.Loss(o, "the SleepInfo %s patches it at night, and offhours will leave it as it is", info.object.GetName()))
			}
		}
	}
	return remarks
}

// isOnlyPatched reports whether the SleepInfo changes an object, and does not put it to sleep as offhours would.
func (s spec) isOnlyPatched(o *old.Object) bool {
	hasPatch := slices.ContainsFunc(s.Patches, func(p patch) bool { return p.kind() == o.GroupVersionKind().GroupKind() })
	if !hasPatch || !s.covers(o) || o.Is(kinds.Budget) {
		return false
	}
	if o.Kind == nil {
		return true
	}
	_, isConverted := s.floorOf(o.Kind)
	return !isConverted
}

func (t *Tool) remarksOn(info *sleepInfo) (remarks []old.Remark) {
	if kind, names := info.rivalNames(); len(names) > 0 {
		remarks = append(remarks, old.Note(info.object, "its includeRef matches no %s, as one would need all of the names %s; "+
			"it is converted as it worked, not as it may have been meant", kind, usertext.Some(names)))
	}
	for _, p := range info.Patches {
		if kind := kinds.WithGroupKind(t.known, p.kind()); kind == nil {
			remarks = append(remarks, old.Loss(info.object, "its patch of %s: offhours does not put that kind to sleep; give it an entry in --extra-kinds", p.kind()))
		} else if kind.Role == kinds.Budget {
			remarks = append(remarks, old.Loss(info.object, "its patch of %s: %s", p.kind(), old.HowBudgetsSleep))
		} else if _, ok := p.floorOf(kind); !ok {
			remarks = append(remarks, old.Loss(info.object, "its patch of %s: offhours applies no patches, and sets only %s", p.kind(), kind.Field))
		}
	}
	return remarks
}

// Namespace translates the SleepInfos that cover any workload, whatever its name.
func (t *Tool) Namespace(namespace *old.Object) old.Translation {
	var general []*sleepInfo
	var remarks []old.Remark
	for _, info := range t.infos[namespace.GetName()] {
		isForNamedOnes := slices.ContainsFunc(info.IncludeRef, func(f filter) bool { return f.Name != "" })
		isLikeTheOthers := len(general) == 0 || info.hasReachOf(general[0], t.known)
		if isForNamedOnes || !isLikeTheOthers || len(info.kindsAmong(t.known)) == 0 {
			remarks = append(remarks, old.Note(info.object, "its schedule is written on each workload that it covers now, and one that is made later does not get it"))
		} else {
			general = append(general, info)
		}
	}
	if len(general) == 0 {
		return old.Translation{Remarks: remarks}
	}
	translation := translate(general)
	translation.Annotations[policy.Kinds] = strings.Join(kinds.NamesOf(general[0].kindsAmong(t.known)), ",")
	if selector := general[0].selector(); selector != "" {
		translation.Annotations[policy.Selector] = selector
	}
	translation.Remarks = remarks
	return translation
}

// Workload implements old.Tool. A workload also sleeps where only its ScaledObject is paused.
func (t *Tool) Workload(w old.Workload) old.Translation {
	var covering []*sleepInfo
	var floor int32
	for _, info := range t.infos[w.GetNamespace()] {
		for _, o := range append([]*old.Object{w.Object}, w.Autoscalers...) {
			if count, ok := info.floorOf(o.Kind); ok && info.covers(o) {
				covering, floor = append(covering, info), max(floor, count)
			}
		}
	}
	if len(covering) == 0 {
		return old.Translation{}
	}
	translation := translate(slices.Compact(covering))
	if translation.Floor = floor; floor > 0 {
		translation.Annotations[policy.StopReplicas] = strconv.Itoa(int(floor))
	}
	return translation
}

// translate makes one schedule of the firings of several SleepInfos.
func translate(infos []*sleepInfo) old.Translation {
	zone := infos[0].zoneName()
	starts, stops := map[string]bool{}, map[string]bool{}
	for _, info := range infos {
		stops[info.entry(info.SleepAt, zone)] = true
		if info.WakeUpAt != "" {
			starts[info.entry(info.WakeUpAt, zone)] = true
		}
	}
	join := func(entries map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(entries)), "; ") }
	return old.Translation{
		Annotations: policy.Annotations{policy.Start: cmp.Or(join(starts), old.Never), policy.Stop: join(stops), policy.Timezone: zone},
		Hours:       &hours{infos},
	}
}
