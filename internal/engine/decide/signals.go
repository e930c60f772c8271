package decide

import (
	"fmt"
	"slices"
	"time"
)

// The signals in a workload's offhours/awake-while are asked just before it sleeps:
//
//	any is above 0 ─▶ that is use, which puts the sleep off by wake-for
//	any has no answer ─▶ it is held for its grace, once
//	all are 0 ─▶ it sleeps

const (
	// SignalTimeout is how long a query may take. The signals are first asked so long before a sleep, which is then on time.
	SignalTimeout = 10 * time.Second
	// SignalInterval is the pause between two queries for one signal.
	SignalInterval = 15 * time.Second
	// readingLasts is long enough for the next Reading to come.
	readingLasts = SignalInterval + SignalTimeout + 5*time.Second
)

// Signals is what is known of the signals in a workload's offhours/awake-while.
type Signals struct {
	// CanBeAsked is true only in the controller.
	CanBeAsked bool
	// Readings is empty unless the last Decision had AsksSignals.
	Readings []Reading
}

// Reading is what one signal says of one namespace.
type Reading struct {
	Signal string
	At     time.Time
	// A Reading that neither IsInUse nor has a Silence says that the namespace is idle.
	IsInUse bool
	Silence Silence
}

// Silence is why a signal has no answer for a namespace. It has no text of Prometheus's, which may name other namespaces.
type Silence string

// The silences, as the log has them.
const (
	Answered         Silence = ""
	Unreachable      Silence = "unreachable"
	TimedOut         Silence = "timeout"
	LoginFailed      Silence = "login"
	QueryFailed      Silence = "query"
	PartialData      Silence = "partial"
	NoNamespaceLabel Silence = "no_namespace_label"
	NoData           Silence = "no_data"
)

// heedsSignals reports whether a signal can put off the workload's sleep. None wakes it, or overrules a person.
func (f *Facts) heedsSignals() bool {
	if len(f.Policy.AwakeWhile) == 0 || !f.Signals.CanBeAsked || f.State.Phase == Asleep {
		return false
	}
	_, isOverridden := f.Policy.LiveOverride(f.now)
	isToldToSleep := isOverridden && !f.Policy.IsKeptAwake(f.now)
	return !isToldToSleep && f.isLoweredBy(f.asleepValues())
}

// readings returns those that bear on the workload now.
func (f *Facts) readings() []Reading {
	if len(f.Signals.Readings) == 0 || !f.heedsSignals() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Signals.Readings), func(r Reading) bool {
		return f.now.Sub(r.At).Abs() > readingLasts || !slices.Contains(f.Policy.AwakeWhile, r.Signal)
	})
}

// useBySignal has the use last until the next Reading comes, so that each Reading costs one write at most.
func useBySignal(f *Facts) *Use {
	for _, reading := range f.readings() {
		if reading.IsInUse {
			return &Use{At: reading.At, By: User{Signal: reading.Signal}, atLeast: readingLasts}
		}
	}
	return nil
}

// silentSignal returns a Reading without an answer, unless another signal has settled that the workload is in use.
func (f *Facts) silentSignal() (Reading, bool) {
	for _, reading := range f.readings() {
		if reading.Silence != Answered {
			return reading, useBySignal(f) == nil
		}
	}
	return Reading{}, false
}

func signalLead(e evaluation) (time.Duration, bool) { return SignalTimeout, e.heedsSignals() }

func askSignals(_ evaluation, d *Decision) { d.AsksSignals = true }

// signalsAreAsked keeps a sleep that was not foreseen until each signal has a Reading. It has no timeout of its own, because a
// query that fails or hangs gives a Reading too.
func signalsAreAsked(e evaluation, _ Decision, _ time.Time) (Wait, bool) {
	wait := Wait{Until: e.now.Add(readingLasts), cause: signalsAnswer, IsBrief: true, meanwhile: new(e.Values())}
	return wait, e.heedsSignals() && len(e.readings()) < len(e.Policy.AwakeWhile)
}

// heldForSignal gives a workload its grace if a signal has no answer. It does so once for each sleep, so that a broken
// Prometheus does not keep a cluster up for good.
func heldForSignal(f *Facts, off Intent) (Intent, bool) {
	reading, isSilent := f.silentSignal()
	if hasHadThatHold := f.State.SilentSignal != ""; !isSilent || hasHadThatHold {
		return off, false
	}
	return f.heldFrom(disturbance{at: f.stamp, trigger: leftWithoutAnswer{reading.Signal}}, off), true
}

// silentSignalOf returns the State's SilentSignal for a workload that is kept up.
func silentSignalOf(intent Intent) string {
	hold, _ := intent.Cause.(OnHold)
	trigger, _ := hold.trigger.(leftWithoutAnswer)
	return trigger.signal
}

// signalWarnings returns the Warning for a step that holds a workload, or puts it to sleep, for lack of an answer.
func (e evaluation) signalWarnings() []Event {
	reading, isSilent := e.silentSignal()
	beginsHold := e.step.change == Hold && e.step.State.SilentSignal != ""
	return e.eventsOf(ReasonSignalFailed, onlyIf(isSilent && (beginsHold || e.step.change == Sleep), noAnswer{reading, beginsHold}))
}

const signalsAnswer fixed = "its signals to answer"

// leftWithoutAnswer is the trigger of a hold.
type leftWithoutAnswer struct{ signal string }

func (c leftWithoutAnswer) describe(*Facts) string {
	return "left without an answer from the signal " + c.signal
}

type noAnswer struct {
	Reading
	isHeld bool
}

func (c noAnswer) describe(f *Facts) string {
	outcome := "Its grace is over, so it sleeps although it may be in use"
	if c.isHeld {
		outcome = "It is held for its grace, and then sleeps unless a signal shows use"
	}
	return fmt.Sprintf("The signal %s has no answer, as %s. %s", c.Signal, c.Silence.describe(f), outcome)
}

func (s Silence) describe(f *Facts) string {
	const seeLog = "; the controller's log has the error"
	switch s {
	case Unreachable:
		return "Prometheus cannot be reached" + seeLog
	case TimedOut:
		return fmt.Sprintf("Prometheus took more than %s", SignalTimeout)
	case LoginFailed:
		return "the login to Prometheus failed" + seeLog
	case PartialData:
		return "Prometheus warns that its result may be incomplete; the controller's log has the warning"
	case NoNamespaceLabel:
		return "its result lacks the label namespace; its query needs a `sum by (namespace)`"
	case NoData:
		return fmt.Sprintf("Prometheus has no current value of it for %s; a scrape may be failing, or its query gives no 0 for an idle namespace", f.Ref.Namespace)
	default:
		return "its query failed" + seeLog
	}
}
