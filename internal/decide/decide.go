// Package decide says what a workload should be at an instant, and why. It is pure, so the controller, its dry run
// and every command get the same answer.
//
//	Input ─▶ Facts ─▶ Intent ─▶ step ─▶ Decision ─▶ Decision that may wait
//	     witness.go  rules.go  steps.go  words.go  gates.go
//	                 holds.go
package decide

import (
	"cmp"
	"time"
)

// Decide returns what one workload should be at now, or false if there is no such workload. To decide on many, use a
// Survey.
func Decide(graph Graph, ref Ref, now time.Time) (Decision, bool) {
	in, ok := graph.Lookup(ref)
	if !ok {
		return Decision{}, false
	}
	return NewSurvey(graph).Decide(in, now), true
}

// course is what is to become of a workload if nothing makes it wait. It has no words, so a forecast can make many.
type course struct {
	*Facts
	intent Intent
	step   step
}

func newCourse(in Input, others neighbours, now time.Time) course {
	facts := witness(in, others, now)
	intent := facts.intent()
	return course{facts, intent, facts.stepFor(intent)}
}

func (c course) decision() Decision {
	d := Decision{
		Values: c.step.Values, Change: c.step.change,
		Managed: c.intent.Cause != unmanaged, Needs: c.needs(), Parked: c.step.parked,
		Reason: cmp.Or(c.step.reason, c.intent.why()), Outlook: c.outlook(),
		Due: c.due(), Recheck: c.timer(),
		Announcement: c.announcement(), Memory: c.memory(),
	}
	if c.step.event != "" {
		d.Events = c.tell(c.step.event, d, c.step.advice)
	}
	d = c.throughGates(d)
	d.Standing = append(d.Standing, c.warnings(d)...)
	return d
}

// needs tells whether the workload keeps those in its offhours/after awake.
func (c course) needs() bool { return c.intent.Phase != Asleep && c.step.Replicas > 0 }

// due is the latest time at which anything happened that the step can be an answer to.
func (c course) due() time.Time {
	edited := max(c.Touched, c.OverrideSet, c.Memory.scheduleChanged, c.others.changed)
	return max(StampOf(c.intent.From), min(edited, c.stamp)).Time()
}

// timer is the next instant at which time alone can change the step, or zero.
func (c course) timer() time.Time {
	timer := c.intent.Until
	if timer.IsZero() && c.Policy.Alternates {
		// The Intent has no known end, so each firing may be the one that matters.
		timer = c.window.Next.At
	}
	if c.intent.Phase != Asleep && c.counted() {
		timer = Earliest(timer, c.window.NextStart.At)
	}
	return timer
}

func (c course) memory() Memory {
	memory := c.Memory
	memory.timer = c.timer()
	return memory
}

// Restore returns the Values that undo all that offhours has done, whatever the Policy.
func Restore(in Input) Values {
	return Values{Replicas: max(in.Replicas, in.saved().N), Autoscalers: mapped(in.Autoscalers, Autoscaler.restored)}
}

func mapped[In, Out any](items []In, convert func(In) Out) []Out {
	var out []Out
	for _, item := range items {
		out = append(out, convert(item))
	}
	return out
}
