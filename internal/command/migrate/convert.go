package migrate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/command/migrate/old"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/engine/workload"
)

var (
	// formKeys say when a workload sleeps. They make one schedule together with the other scheduleKeys.
	formKeys     = []policy.Key{policy.Hours, policy.Start, policy.Stop}
	scheduleKeys = append([]policy.Key{policy.Timezone, policy.Holidays}, formKeys...)
	// reachKeys say which workloads a Namespace's schedule is for.
	reachKeys = []policy.Key{policy.Kinds, policy.Selector}

	// neutral has the value by which a workload undoes what its Namespace sets.
	neutral = policy.Annotations{policy.StopReplicas: "0", policy.Exclude: "false"}
)

// convertAll puts on each Namespace what holds for all of it, and on each workload only what sets it apart. So a workload
// that is made later inherits what it would have under the other tool.
func (p *Plan) convertAll() {
	for _, it := range p.items {
		switch {
		case it.object.Is(kinds.Namespace):
			it.translation = p.tool.Namespace(it.object)
			p.recordConversion(it, forNamespace(it.translation), policy.FromNamespace)
		case it.object.Is(kinds.Workload):
			if takesNoSchedule := p.Old.is(it.object) || it.seen.HasFinished || it.seen.IsOperatorsChild(); !takesNoSchedule {
				it.translation = p.tool.Workload(p.asWorkload(it))
			} else if slices.ContainsFunc(it.autoscalers, p.isPutToSleep) {
				p.remark(old.Loss(it.object, "it slept through its autoscaler, and gets no schedule, as its operator sets its count; put one on its owner"))
			}
			p.recordConversion(it, p.convertWorkload(it), policy.FromWorkload)
		case it.object.Is(kinds.Autoscaler) && it.target == nil:
			if names := p.settingNames(it); len(names) > 0 || p.isPutToSleep(it) {
				p.remark(old.Loss(it.object, "offhours takes the settings on the workload, and the one that this scales was not found").Keeping(names...))
			}
		}
	}
}

// convertWorkload returns the annotations that a workload needs. One whose data is only in its Pods has lost that in each
// sleep of the other tool's, so it gets the offhours/discard-data without which it would no longer inherit that sleep.
func (p *Plan) convertWorkload(it *item) policy.Annotations {
	inherited := p.inheritanceOf(it)
	annotations := forWorkload(it.translation, inherited)
	hasOwnSchedule := hasAny(annotations, []policy.Key{policy.Hours, policy.Stop})
	inheritsSleep := inherited.sleeps() && (!hasOwnSchedule || inherited.of(policy.AsleepUntil) != "")
	if !it.seen.HasEphemeralData || !it.translation.Sleeps() || !inheritsSleep {
		return annotations
	}
	if isDecided := it.own[policy.DiscardData]+p.namespaceOf(it).own[policy.DiscardData] != ""; !isDecided {
		annotations[policy.DiscardData] = "true"
		p.remark(old.Note(it.object, "its data is only in its Pods, and each sleep loses it, as under the old tool; to keep it awake, remove %s", policy.DiscardData))
	}
	return annotations
}

// isPutToSleep reports whether the other tool lowers or pauses an autoscaler.
func (p *Plan) isPutToSleep(autoscaler *item) bool {
	return p.tool.Workload(p.asWorkload(autoscaler)).Sleeps()
}

func (p *Plan) settingNames(it *item) []string {
	return slices.Sorted(maps.Keys(p.tool.Settings(it.object)))
}

func (p *Plan) asWorkload(it *item) old.Workload {
	w := old.Workload{Object: it.object, Autoscalers: mapped(it.autoscalers, func(a *item) *old.Object { return a.object })}
	if namespace := p.namespaceOf(it); namespace != nil {
		w.Namespace = namespace.object
	}
	return w
}

// recordConversion stores the converted annotations, unless offhours would refuse them. It never overwrites one that is
// there.
func (p *Plan) recordConversion(it *item, converted policy.Annotations, source policy.Source) {
	p.remark(it.translation.Remarks...)
	if faults := policy.Check(converted, source, nil); len(faults) > 0 {
		p.remark(old.Loss(it.object, "offhours would refuse the converted %v", faults[0]).Keeping(p.settingNames(it)...))
		// A workload is left awake, rather than to a schedule of its Namespace that was not meant for it.
		if converted = nil; source == policy.FromWorkload {
			converted = policy.Annotations{policy.Exclude: "true"}
		}
	}
	it.converted, it.added = converted, policy.Annotations{}
	hasSchedule := hasAny(it.own, formKeys)
	var kept []string
	for _, key := range slices.Sorted(maps.Keys(converted)) {
		value, isThere := it.own[key]
		// Those who try offhours on a few objects first exclude them from the old tool. That is no exclusion from offhours.
		wouldChangeSchedule := slices.Contains(scheduleKeys, key) || slices.Contains(reachKeys, key) || (key == policy.Exclude && converted[key] == "true")
		if isTaken := isThere || (hasSchedule && wouldChangeSchedule); !isTaken {
			it.added[key] = converted[key]
		} else if value != converted[key] {
			kept = append(kept, string(key)+" "+usertext.Quote(converted[key]))
		}
	}
	if len(kept) > 0 {
		p.remark(old.Note(it.object, "the offhours annotations that it already has stay, in place of %s", usertext.Some(kept)))
	}
}

func hasAny(annotations policy.Annotations, keys []policy.Key) bool {
	return slices.ContainsFunc(keys, func(key policy.Key) bool { return annotations[key] != "" })
}

// forNamespace returns the annotations that a Namespace needs: none if it neither sleeps nor has settings of its own.
func forNamespace(t old.Translation) policy.Annotations {
	if !t.Sleeps() && len(t.Own) == 0 {
		return nil
	}
	annotations := maps.Clone(t.Annotations)
	if hasNoSchedule := annotations[policy.Stop] == old.Never && !slices.Contains(t.Own, policy.Hours); hasNoSchedule {
		delete(annotations, policy.Start)
		delete(annotations, policy.Stop)
	}
	if !hasAny(annotations, []policy.Key{policy.Hours, policy.Stop, policy.AwakeUntil, policy.AsleepUntil}) {
		maps.DeleteFunc(annotations, func(key policy.Key, _ string) bool { return slices.Contains(reachKeys, key) })
	}
	return withOwnValues(annotations, t)
}

// withOwnValues spells out a setting of the object's own that only says the default, such as an exclusion that is false.
func withOwnValues(annotations policy.Annotations, t old.Translation) policy.Annotations {
	for _, key := range t.Own {
		if value := cmp.Or(t.Annotations[key], neutral[key]); value != "" && !slices.Contains(scheduleKeys, key) {
			annotations[key] = value
		}
	}
	return annotations
}

// inheritance is what a workload gets from its converted Namespace.
type inheritance struct {
	annotations policy.Annotations
	// isReached is false if the Namespace's schedule and overrides are not for this workload. Its other settings still
	// apply to a schedule of the workload's own.
	isReached bool
}

// inheritanceOf returns what a workload will inherit. It heeds an offhours/kinds or offhours/selector that the Namespace has
// already, as that stays.
func (p *Plan) inheritanceOf(it *item) inheritance {
	namespace := p.namespaceOf(it)
	if namespace == nil || len(namespace.converted) == 0 {
		return inheritance{}
	}
	final := maps.Clone(namespace.own)
	maps.Copy(final, namespace.added)
	return inheritance{namespace.converted, namespace.reaches(it, namespace.converted) && namespace.reaches(it, final)}
}

// reaches reports whether a Namespace with these annotations passes them on to a workload, by offhours' own rules.
func (it *item) reaches(heir *item, annotations policy.Annotations) bool {
	bare, namespace := *heir.seen, *it.seen
	bare.Annotations, namespace.Annotations = nil, annotations
	bare.HasEphemeralData = false // convertWorkload lifts that barrier.
	fleet := workload.NewFleet(workload.Config{})
	fleet.Put(&bare)
	fleet.Put(&namespace)
	in, _ := fleet.Lookup(bare.Ref)
	isInherited := func(s policy.Setting) bool { return s.Source == policy.FromNamespace }
	return in.Policy != nil && in.Policy.Barrier == policy.NoBarrier && slices.ContainsFunc(in.Policy.Settings, isInherited)
}

// sleeps reports whether what the workload inherits would put it to sleep.
func (i inheritance) sleeps() bool {
	return i.isReached && old.Translation{Annotations: i.annotations}.Sleeps()
}

// of returns the value that the workload inherits if it has a schedule, or is empty.
func (i inheritance) of(key policy.Key) string {
	if needsReach := key.IsOverride() || slices.Contains(formKeys, key); needsReach && !i.isReached {
		return ""
	}
	return i.annotations[key]
}

// forWorkload returns the annotations that a workload needs beside what it inherits.
func forWorkload(t old.Translation, inherited inheritance) policy.Annotations {
	if isLeftAlone := !t.Sleeps() && len(t.Own) == 0; isLeftAlone && inherited.sleeps() {
		return policy.Annotations{policy.Exclude: "true"}
	} else if isLeftAlone {
		return nil
	}

	annotations := policy.Annotations{}
	needsSchedule := slices.Contains(t.Own, policy.Hours) || !isSameSchedule(t.Annotations, inherited)
	for key, value := range t.Annotations {
		if isOfSchedule := slices.Contains(scheduleKeys, key); isOfSchedule && needsSchedule {
			annotations[key] = value
		} else if !isOfSchedule && value != cmp.Or(inherited.of(key), neutral[key]) {
			annotations[key] = value
		}
	}
	for key, value := range neutral {
		if undoes := t.Annotations[key] == "" && cmp.Or(inherited.of(key), value) != value; undoes {
			annotations[key] = value
		}
	}
	if needsSchedule && annotations[policy.Holidays] == "" && inherited.of(policy.Holidays) != "" {
		annotations[policy.Holidays] = "none"
	}
	return withOwnValues(annotations, t)
}

// isSameSchedule reports whether the wanted schedule is the inherited one. One that never fires equals none.
func isSameSchedule(wanted policy.Annotations, inherited inheritance) bool {
	if wanted[policy.Stop] == old.Never && inherited.of(policy.Hours)+inherited.of(policy.Stop) == "" {
		return true
	}
	return !slices.ContainsFunc(scheduleKeys, func(key policy.Key) bool { return wanted[key] != inherited.of(key) })
}
