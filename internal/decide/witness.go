package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/schedule"
)

// Facts is all that the rules may look at. Once witness has returned it, nothing changes it.
type Facts struct {
	// Input has its Memory brought up to date, and its lost labels put back from that.
	Input
	// observed is the Values as they really are on the objects.
	observed       Values
	others         neighbours
	hasNewSchedule bool

	now    time.Time
	stamp  Stamp
	window schedule.Window
}

// witness records what has happened to a workload since the last Decision. It runs before any rule.
func witness(in Input, others neighbours, now time.Time) *Facts {
	f := &Facts{Input: in, observed: in.Values(), others: others, now: now, stamp: StampOf(now), window: windowAt(in, now)}
	memory := in.Memory
	if memory.isFirstSight() {
		memory.firstSeen, memory.scheduleChanged = f.stamp, min(in.Created, f.stamp)
		memory.createdUnder, memory.last.Values = f.namespaceSleepBeforeCreation(), f.observed
		f.hasNewSchedule = true
	} else if !memory.previous.policy.Schedule.Equal(in.Policy.Schedule) {
		memory.scheduleChanged, f.hasNewSchedule = f.stamp, true
	}
	if timerHasPassed := !memory.timer.IsZero() && !now.Before(memory.timer); timerHasPassed {
		memory.firedAt = Earliest(memory.firedAt, memory.timer)
	}
	if f.needsWrite(memory.last.Values) {
		memory.last.differsSince = cmp.Or(memory.last.differsSince, f.stamp)
	}
	memory.disturbed = f.latestDisturbance(in.Memory)
	memory.previous = sighting{policy: in.Policy, neededBy: others.neededBy, losesData: in.LosesData, template: in.Template}

	f.Memory = memory
	f.State = mendedState(withoutFutureStamps(in.State, f.stamp), in.Memory.last.State)
	f.Autoscalers = mendedAutoscalers(in.Autoscalers, in.Memory.last.Autoscalers)
	return f
}

func windowAt(in Input, at time.Time) schedule.Window {
	if in.Policy.Schedule == nil {
		return schedule.Window{}
	}
	return in.Policy.Schedule.Around(at)
}

// withoutFutureStamps drops times that a wrong clock or an edit has left in the labels. One of them could otherwise
// hold a workload for years.
func withoutFutureStamps(state State, now Stamp) State {
	const mostClockSkew = 24 * 60 * 60
	for _, stamp := range []*Stamp{&state.Since, &state.Seen} {
		if *stamp > now+mostClockSkew {
			*stamp = 0
		}
	}
	return state
}

// mendedState puts back the labels that a tool has dropped or mangled since offhours wrote them.
func mendedState(state, written State) State {
	if state.Seen == 0 {
		state.Seen = written.Seen
	}
	if labelsVanished := state.Phase == Awake && written.Phase != Awake; labelsVanished {
		written.Seen = state.Seen
		return written
	}
	if lacksSavedCount := state.Phase != Awake && !state.Restore.Known; lacksSavedCount {
		state.Restore = written.Restore
	}
	return state
}

func mendedAutoscalers(autoscalers, written []Autoscaler) []Autoscaler {
	return mapped(autoscalers, func(a Autoscaler) Autoscaler {
		i := slices.IndexFunc(written, func(w Autoscaler) bool { return w.UID == a.UID })
		if i >= 0 && !a.isChanged() {
			a.Undo = written[i].Undo
		}
		return a
	})
}
