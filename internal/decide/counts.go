package decide

import (
	"cmp"
	"slices"

	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/schedule"
)

// floor is the count at which the Policy has the workload sleep.
func (in Input) floor() int32 {
	if in.Kind.Switch != nil {
		return 0
	}
	return in.Policy.StopReplicas
}

// lastCount is the count that offhours left the workload at. Without the label, a count above the floor is taken for
// a raise.
func (in Input) lastCount() int32 {
	if in.State.Phase == Asleep {
		return in.State.Last.Or(min(in.Replicas, in.floor()))
	}
	return in.State.Last.Or(in.Replicas)
}

// saved is the count to restore. A count that was set on the object replaces the one in the label, and so does any
// raise of a parked workload. A count that came through the scale subresource is temporary.
func (in Input) saved() Count {
	wasChanged := in.State.Last.Known && in.Replicas != in.State.Last.N
	wasDeployed := wasChanged && in.Writer.OnObject
	wasParked := in.State.Restore == CountOf(0)
	if in.State.Phase == Awake || wasDeployed || wasParked {
		return CountOf(in.Replicas)
	}
	return in.State.Restore
}

// sleepCount is the count at which the workload is to sleep. It is never above the one to restore.
func (in Input) sleepCount() int32 {
	unsaved := in.Replicas
	if in.State.Phase == Asleep {
		unsaved = in.lastCount()
	}
	return min(in.floor(), in.saved().Or(unsaved))
}

// isLoweredBy tells whether these Values take anything away from the workload.
func (in Input) isLoweredBy(values Values) bool {
	sameValue := func(a, b Autoscaler) bool { return a.Value == b.Value }
	return values.Replicas < in.Replicas || !slices.EqualFunc(values.Autoscalers, in.Autoscalers, sameValue)
}

// staysAtZero tells whether a wake that brings this count leaves the workload at 0. Only a count from the workload's own
// annotations raises what someone left there.
func (in Input) staysAtZero(start startCount) bool { return in.saved() == CountOf(0) && !start.isOwn }

// isParked is staysAtZero for a workload that no autoscaler will raise either.
func (in Input) isParked(start startCount) bool {
	return in.staysAtZero(start) && !in.hasAutoscaler(KEDA)
}

// startCount is the count that a wake brings. It is zero if the wake brings none.
type startCount struct {
	replicas int32
	// isOwn means that the workload's own annotations give a count.
	isOwn bool
}

// counted tells whether any of the workload's starts has a count.
func (in Input) counted() bool { return in.Policy.Counted && in.Kind.Switch == nil }

// countOf returns the count of a start. With the zero Firing, it is that of a wake before any start.
func (in Input) countOf(start schedule.Firing) startCount {
	if in.Kind.Switch != nil {
		return startCount{}
	}
	hasOwnEntry := start.Replicas > 0 && in.Policy.SourceOf(policy.Start) == policy.FromWorkload
	return startCount{
		replicas: cmp.Or(start.Replicas, in.Policy.StartReplicas),
		isOwn:    hasOwnEntry || in.Policy.SourceOf(policy.StartReplicas) == policy.FromWorkload,
	}
}

// countInForce is the count of the latest firing, or 0 if that is a stop or has none.
func (f *Facts) countInForce() int32 {
	if !f.counted() || !f.window.Latest.Start {
		return 0
	}
	return f.countOf(f.window.Latest).replicas
}

// startIsPending tells whether the latest firing has a count that has not been set yet.
func (f *Facts) startIsPending() bool {
	sleptSinceAStop := f.State.Phase == Asleep && f.State.Override == 0
	isUnanswered := sleptSinceAStop || f.isNew(f.window.Latest)
	return isUnanswered && f.countInForce() > 0
}

// isNew tells whether a firing came after offhours saw the schedule, and has not been acted on.
func (f *Facts) isNew(firing schedule.Firing) bool { return StampOf(firing.At) > f.seenUpTo() }

// seenUpTo is the instant up to which firings have been acted on, or came before offhours saw this schedule.
func (f *Facts) seenUpTo() Stamp {
	hasLabel, sleptAtAStop := f.State.Seen != 0, f.State.Override == 0
	switch {
	case f.State.Phase == Asleep && (hasLabel || sleptAtAStop):
		return f.State.Seen
	case hasLabel:
		return max(f.State.Seen, f.Memory.scheduleChanged)
	default:
		return max(f.Memory.firstSeen, f.Memory.scheduleChanged)
	}
}

// seenLabel is the State's Seen for a step that acts on no firing. To spare a write, it moves only if a restarted
// controller would otherwise take the latest firing for a new one.
func (f *Facts) seenLabel() Stamp {
	if needsLabel := f.Policy.StopOnly || f.counted(); !needsLabel {
		return 0
	}
	labelIsBehind := f.State.Seen < StampOf(f.window.Latest.At) && !f.isNew(f.window.Latest)
	if f.State.Seen == 0 || labelIsBehind {
		return f.seenUpTo()
	}
	return f.State.Seen
}
