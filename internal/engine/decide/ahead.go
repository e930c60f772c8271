package decide

import "time"

// A preparation is something to do ahead of a sleep. The engine sets the timer for it.
type preparation struct {
	// lead returns how long before the sleep it begins, or false if the workload does not need it.
	lead func(e evaluation) (time.Duration, bool)
	// do adds it to each Decision from then on, until the workload wakes again.
	do func(e evaluation, d *Decision)
}

// preparations is all that is done ahead of a sleep.
var preparations = []preparation{
	{signalLead, askSignals},
	{undoLead, storeUndo},
}

func (e evaluation) withPreparations(d Decision) Decision {
	for _, preparation := range preparations {
		lead, isNeeded := preparation.lead(e)
		if !isNeeded {
			continue
		}
		switch sleepsAt := e.sleepsAt(); {
		case sleepsAt.IsZero():
		case sleepsAt.Sub(e.now) > lead:
			d.Recheck = Earliest(d.Recheck, sleepsAt.Add(-lead))
		default:
			preparation.do(e, &d)
		}
	}
	return d
}

// sleepsAt returns when the workload next goes to sleep. That is now if it is to be asleep, and zero if no sleep is in sight.
func (e evaluation) sleepsAt() time.Time {
	switch e.intent.Phase {
	case Asleep:
		return e.now
	case Awake:
		return rules.nextTurn(e.Facts, e.intent).From
	case Held:
		if rules.intentAt(e.Facts, e.intent.Until).Phase == Asleep {
			return e.intent.Until
		}
	case Contested:
	}
	return time.Time{}
}
