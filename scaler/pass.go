package scaler

import (
	"time"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/workload"
)

// pass takes one workload from its facts to its writes, and then records how those went.
type pass struct {
	*reconciler
	ref decide.Ref
	// before is the record as the pass found it.
	before, record record

	gathered workload.Gathered
	decision decide.Decision
}

func (r *reconciler) newPass(ref decide.Ref) *pass {
	last := r.records.last(ref)
	return &pass{reconciler: r, ref: ref, before: last, record: last}
}

// plan decides, and returns the writes. It is called again if one of them loses a race.
func (p *pass) plan() []workload.Write {
	p.gathered = p.fleet.Gather(p.ref)
	switch {
	case p.gathered.Object == nil:
		// The workload is gone, and its autoscalers are given back.
		p.decision = decide.Decision{Values: decide.Restore(p.gathered.Input)}
	case p.gathered.NamespaceMissing:
		// The watch of Namespaces is behind. The Namespace's arrival brings another pass.
		return nil
	default:
		p.decide()
	}
	if p.dryRun || p.decision.WritesNothing {
		return nil
	}
	return p.gathered.Writes(p.decision.Values)
}

func (p *pass) decide() {
	o := p.gathered.Object
	if p.record.uid != o.UID {
		p.record = record{uid: o.UID}
	}
	if d := p.record.unconfirmed; d != nil && o.Shows(d.Values) {
		p.recordInForce(*d)
	}

	d := p.survey.Decide(p.record.remembering(p.gathered.Input), p.clock.Now())
	p.decision, p.record.memory = d, d.Memory
	if !o.Shows(d.Values) && !d.WritesNothing {
		p.record.unconfirmed = &d
	}
	p.record.gauges.decided(p.gathered.Input, d)
	p.scheduler.Set(p.ref, d.Recheck)
	p.tellStanding(d)
}

// finish records the result of the writes.
func (p *pass) finish(err error) {
	if !p.dryRun {
		p.releaseFields()
	}
	switch {
	case p.gathered.Object == nil:
		p.forget()
		return
	case p.gathered.NamespaceMissing:
		return
	case err != nil:
		p.record.gauges.failed(p.clock.Now())
		p.tellFailure(err)
	case !p.decision.WritesNothing:
		p.record.told.failure = failure{}
		p.recordInForce(p.decision)
	}
	if current := p.fleet.Gather(p.ref); current.Object != nil {
		p.record.neighbours = p.viewOf(p.record.remembering(current.Input), p.decision)
	}
	p.records.put(p.ref, p.record)
	p.publish()
}

// recordInForce is for a Decision that has been written, or that needed no write.
func (p *pass) recordInForce(d decide.Decision) {
	p.tell(d.Events, pendingEvent{priority: priorityOf(d)})
	p.metrics.count(p.ref, d.Change, p.record.gauges.dueSince())
	p.record.gauges.inForce(p.gathered.Object, d)
	p.record.memory, p.record.unconfirmed = d.Written(), nil
	if p.dryRun {
		p.record.dryRun = &dryRunBase{p.gathered.Values()}
	}
}

// releaseFields also sees to the fields that an earlier run came to own before it crashed.
func (p *pass) releaseFields() {
	for _, o := range p.gathered.Objects() {
		var delay time.Duration
		if o == p.gathered.Object && len(p.gathered.Autoscalers) > 0 {
			delay = autoscalerSettles
		}
		p.background.release(o.Ref, priorityOf(p.decision), delay)
	}
}

func (p *pass) forget() {
	p.record = record{}
	p.records.remove(p.ref)
	p.scheduler.Set(p.ref, time.Time{})
	p.publish()
}

// publish passes the changes of the record on to the metrics and to the neighbours.
func (p *pass) publish() {
	p.metrics.setFreed(p.ref.Namespace, p.before.gauges.freed, p.record.gauges.freed)
	p.tellNeighbours(p.ref, p.before.neighbours, p.record.neighbours)
}
