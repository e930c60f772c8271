package decide

import (
	"slices"
	"time"

	"github.com/kube-offhours/offhours/internal/engine/policy"
)

// FrontDoors is what is known of the Services in a workload's offhours/wake-on. It is zero where nothing is.
type FrontDoors struct {
	// Request is the latest that the waker has reported for any of them, or nil.
	Request *Use
	// Exposed is the Services that policy.ExposedServices stands for, if IsExposedKnown.
	Exposed        []string
	IsExposedKnown bool
	// Problems says why a request to one of them would wake nothing. Hazards says what else is wrong with one.
	Problems, Hazards []string
	// AwaitsWaker means that a Service which leads to the workload's pods does not lead to the waker yet. LeadsToWaker is
	// since when all of them do.
	AwaitsWaker  bool
	LeadsToWaker time.Time
}

// FrontDoorNames returns the workload's offhours/wake-on, with the names of the exposed Services where those are known.
func (in Input) FrontDoorNames() []string {
	if !in.FrontDoors.IsExposedKnown {
		return in.Policy.WakeOn
	}
	return policy.WithExposed(in.Policy.WakeOn, in.FrontDoors.Exposed)
}

// FrontDoorsInWords is FrontDoorNames for a sentence.
func (in Input) FrontDoorsInWords() []string {
	names := slices.Clone(in.FrontDoorNames())
	if i := slices.Index(names, policy.ExposedServices); i >= 0 {
		names[i] = "any Service behind an Ingress or an HTTPRoute"
	}
	return names
}

// wakerLead is how long before a sleep the waker joins a workload's Services at most, to see whether anyone is still using them.
const wakerLead = 5 * time.Minute

func latestRequest(f *Facts) *Use { return f.FrontDoors.Request }

// withWaker has requests go through the waker from just before the workload's hours end until they begin again, however long use or
// a hold keeps it up in between. A client stays with the endpoint that it has met, so the waker sees only those whom it never leaves.
func (e evaluation) withWaker(d Decision) Decision {
	if !e.isDecidedByUse() {
		return d
	}
	lasting := lastingRules.intentAt(e.Facts, e.now)
	if lasting.Phase == Asleep || e.Policy.OnDemand {
		d.Listens, d.Recheck = true, Earliest(d.Recheck, lasting.Until)
		return d
	}
	if hoursEnd := lastingRules.nextTurn(e.Facts, lasting).From; !hoursEnd.IsZero() {
		joins := hoursEnd.Add(-min(wakerLead, e.Policy.WakeFor/2))
		if d.Listens = hasPassed(joins, e.now); d.Listens {
			joins = hoursEnd
		}
		d.Recheck = Earliest(d.Recheck, joins)
	}
	return d
}

// isDecidedByUse reports whether a request could wake the workload, or put off its next sleep.
func (e evaluation) isDecidedByUse() bool {
	staysUpAnyway := e.intent.isUnmanaged || e.intent.Phase == Contested || e.isProtected()
	return len(e.Policy.WakeOn) > 0 && e.intent.asleepUntil == 0 && !staysUpAnyway
}

func (i Intent) isAsleepByOverride() bool { return i.Phase == Asleep && i.asleepUntil != 0 }

// refusesRequestsUntil returns the end of the asleep-until under which no request wakes the workload, or zero.
func (e evaluation) refusesRequestsUntil() time.Time {
	if !e.intent.isAsleepByOverride() {
		return time.Time{}
	}
	return e.intent.asleepUntil.Time().In(e.zone())
}

// wakesOnRequest reports whether a request can end the workload's present or coming sleep.
func (e evaluation) wakesOnRequest() bool {
	return len(e.FrontDoorNames()) > len(e.FrontDoors.Problems) && e.intent.asleepUntil == 0
}
