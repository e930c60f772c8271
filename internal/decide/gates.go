package decide

import (
	"cmp"
	"slices"
	"time"
)

// A gate is one reason for which a change has to wait. It returns false where it has nothing to say. since is when it
// first held this change up.
type gate func(c course, d Decision, since time.Time) (Wait, bool)

// gates is all the reasons to wait. Each is given what those before it have left of the Decision.
var gates = []gate{
	othersGoFirst,
	writesAreUndone,
	deployIsUnderWay,
}

// Wait is why a change is not made yet.
type Wait struct {
	// Until is when the gate opens at the latest.
	Until time.Time
	// For is the workloads that have to go first, if there are any.
	For []Ref
	// Why completes "waiting for …".
	Why string
	// IsBrief means that the Wait is too short to be worth an Event.
	IsBrief bool

	// meanwhile is what may be written during the Wait. Nil means nothing.
	meanwhile *Values
	// ifTimedOut tells that the change goes ahead although what it waited for has not come.
	ifTimedOut []Event
}

// waiting is the Memory of one gate.
type waiting struct {
	gate   int
	change Change
	since  Stamp
}

// throughGates puts off as much of a Decision as has to wait.
func (c course) throughGates(d Decision) Decision {
	intended := d.Values
	d.Memory.waits = nil
	for i, gate := range gates {
		began := waiting{gate: i, change: d.Change, since: c.waitingSince(i, d.Change)}
		wait, applies := gate(c, d, began.since.Time())
		if !applies {
			continue
		}
		d.Memory.waits = append(d.Memory.waits, began)
		if c.now.Before(wait.Until) {
			d = c.putOff(d, wait)
		} else {
			d.Events = slices.Concat(wait.ifTimedOut, d.Events)
		}
	}
	if !d.WritesNothing {
		intended = d.Values
	}
	d.written = c.recordOf(intended)
	return d
}

func (f *Facts) waitingSince(gate int, change Change) Stamp {
	for _, w := range f.Memory.waits {
		if w.gate == gate && w.change == change {
			return min(w.since, f.stamp)
		}
	}
	return f.stamp
}

// putOff leaves of a Decision what may be written during a Wait.
func (f *Facts) putOff(d Decision, wait Wait) Decision {
	d.Wait, d.Recheck = cmp.Or(d.Wait, &wait), Earliest(d.Recheck, wait.Until)
	if onlyAutoscalersWait := wait.meanwhile != nil && wait.meanwhile.sameOnWorkload(d.Values); onlyAutoscalersWait {
		d.Values = *wait.meanwhile
		return d
	}
	d.Reason, d.Outlook = d.Reason+"; waiting for "+wait.Why, f.waitOutlook(d.Change, wait.Until)
	d.Values, d.Change, d.Events = f.Values(), NoChange, nil
	if d.WritesNothing = d.WritesNothing || wait.meanwhile == nil; wait.meanwhile != nil {
		d.Values = *wait.meanwhile
	}
	if !wait.IsBrief {
		event := f.tell(ReasonWaiting, d, "")[0]
		event.WaitingFor, event.WaitingUntil = wait.Why, StampOf(wait.Until)
		d.Standing = append(d.Standing, event)
	}
	return d
}
