package decide

import (
	"fmt"

	"github.com/kube-offhours/offhours/internal/policy"
)

// An exception keeps a workload up in an off period. It is given the Intent that says asleep.
type exception func(f *Facts, off Intent) (Intent, bool)

// exceptions is in order of precedence.
var exceptions = []exception{
	protectsItsData,
	raisedWithoutAStart,
	contested,
	held,
}

func protectsItsData(f *Facts, off Intent) (Intent, bool) {
	return Intent{Phase: Awake, Cause: protected, Until: off.Until, why: saying("scaling it down would delete its volumes")}, f.LosesData
}

// raisedWithoutAStart is how a workload with a stop alone is meant to be woken.
func raisedWithoutAStart(f *Facts, off Intent) (Intent, bool) {
	by, isRaised := f.raisedInSleep()
	wakesOnlyByHand := f.Policy.StopOnly && off.Cause == scheduled
	if !isRaised || !wakesOnlyByHand {
		return Intent{}, false
	}
	return Intent{Phase: Awake, Cause: wokenByHand, Until: f.window.NextStop.At, why: saying("woken by " + by.name())}, true
}

// held keeps a running workload up for its grace, so that it never goes down without notice.
func held(f *Facts, off Intent) (Intent, bool) {
	hold, isOwed := f.holdOwed(off)
	if !isOwed {
		return Intent{}, false
	}
	off.rounds = hold.rounds
	end := hold.since.Time().Add(f.Policy.Grace)
	whyOff := off.why
	switch {
	case f.Policy.Grace == 0 || !f.isLoweredBy(f.asleepValues()):
		return off, true
	case !f.now.Before(end):
		off.From, off.why = end, func() string { return "its hold ended, after the " + whyOff() }
		return off, true
	}
	sleepsAt := Earliest(end, f.window.NextStop.At)
	return Intent{
		Phase: Held, Cause: owedGrace, From: hold.since.Time(), Until: Earliest(sleepsAt, off.Until),
		asleepUntil: off.asleepUntil, rounds: hold.rounds,
		why: func() string { return fmt.Sprintf("%s during an off period (%s)", hold.why, whyOff()) },
		outlook: func() string {
			wakesAt := f.nextTurn(off)
			if outlastsOffPeriod := !wakesAt.IsZero() && !wakesAt.After(end); outlastsOffPeriod {
				return "stays awake, as the off period ends " + f.whenAndWhere(wakesAt)
			}
			return "sleeps " + f.whenAndWhere(sleepsAt)
		},
	}, true
}

// hold is a grace that a workload is owed.
type hold struct {
	since  Stamp
	rounds int32
	why    string
}

// holdOwed tells whether the workload is owed a hold in this off period, and from when.
func (f *Facts) holdOwed(off Intent) (hold, bool) {
	switch f.State.Phase {
	case Awake:
		return f.holdOfAwakeWorkload(off)
	case Asleep:
		by, isRaised := f.raisedInSleep()
		return hold{since: f.stamp, rounds: f.roundsAfterRaise(), why: "raised by " + by.name()}, isRaised
	default:
		return f.holdOfRunningWorkload(off)
	}
}

// holdOfAwakeWorkload is owed only if the workload came up, or came under its schedule, after the off period began.
func (f *Facts) holdOfAwakeWorkload(off Intent) (hold, bool) {
	hold := f.holdSinceDisturbance()
	if off.Cause == overridden {
		hold.why = "created"
		return hold, f.Memory.createdUnder == off.asleepUntil
	}
	if f.Created >= f.Memory.disturbed.at {
		hold.why = "created"
	}
	offPeriodBegan := latestOf(f.window.Latest.At, f.overrideEnded(f.now, policy.AwakeUntil))
	return hold, f.Memory.disturbed.at >= StampOf(offPeriodBegan)
}

// holdOfRunningWorkload is for one that is already held or contested. Its hold goes on, begins again, or is over.
func (f *Facts) holdOfRunningWorkload(off Intent) (hold, bool) {
	switch {
	case f.hasNewAsleepUntil(off):
		return hold{}, false
	case f.isDisturbedAgain():
		return f.holdSinceDisturbance(), true
	case f.firingEndsHoldOrContest():
		return hold{}, false
	case f.Replicas > f.lastCount() && !f.scaledByAutoscaler():
		return hold{since: f.stamp, rounds: f.State.Rounds, why: "raised by " + f.Writer.name()}, true
	default:
		return hold{since: f.State.Since, rounds: f.State.Rounds, why: "raised, created or changed"}, true
	}
}

// holdSinceDisturbance never begins before offhours saw the workload, so that there is a whole grace of notice.
func (f *Facts) holdSinceDisturbance() hold {
	return hold{since: max(f.Memory.disturbed.at, f.Memory.firstSeen), why: "new or changed"}
}

func (f *Facts) hasNewAsleepUntil(off Intent) bool {
	return off.Cause == overridden && off.asleepUntil != f.State.Override
}

// isDisturbedAgain is also true if the label that dates the hold is lost, because the hold then has to begin again.
func (f *Facts) isDisturbedAgain() bool {
	at := f.Memory.disturbed.at
	sinceHoldAndFiring := at > f.State.Since && at >= StampOf(f.window.Latest.At)
	return sinceHoldAndFiring || f.State.Since == 0
}

// firingEndsHoldOrContest tells whether a stop has come since the hold began, or any firing since the contest began.
func (f *Facts) firingEndsHoldOrContest() bool {
	latest := f.window.Latest
	canEndIt := !latest.Start || f.State.Phase == Contested
	return canEndIt && StampOf(latest.At) > f.State.Since
}

// disturbance is a change after which a workload could go down although nobody expects it to.
type disturbance struct{ at Stamp }

// latestDisturbance compares the Facts with what was remembered before them.
func (f *Facts) latestDisturbance(before Memory) disturbance {
	switch {
	case f.State.Phase == Asleep:
		return disturbance{}
	case f.Policy.IsKeptAwake(f.now):
		// Whoever set awake-until has chosen when the workload goes down.
		return disturbance{}
	case before.isFirstSight() && f.State.Phase == Awake:
		return disturbance{at: min(max(f.Touched, f.Created), f.stamp)}
	case before.isFirstSight():
		return disturbance{}
	case f.hasNewSchedule, f.lostProtection(before.previous), f.others.unlinked, f.deployDroppedAwakeUntil(before.previous):
		return disturbance{at: f.stamp}
	default:
		return before.disturbed
	}
}

func (f *Facts) lostProtection(previous sighting) bool { return previous.losesData && !f.LosesData }

// deployDroppedAwakeUntil is for `kubectl replace` and `rollout undo`, whose user did not mean to end the override.
func (f *Facts) deployDroppedAwakeUntil(previous sighting) bool {
	return previous.policy.IsKeptAwake(f.now) && previous.template != f.Template
}

// namespaceSleepBeforeCreation returns the Namespace's live asleep-until if the workload was created after that was set.
func (f *Facts) namespaceSleepBeforeCreation() Stamp {
	override, _ := f.Policy.LiveOverride(f.now)
	if override.Source == policy.FromNamespace && f.Created >= f.NamespaceSleepSet {
		return StampOf(override.Until)
	}
	return 0
}
