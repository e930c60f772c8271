package scaler

import (
	"time"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
	"github.com/kube-offhours/offhours/internal/wake/routing"
)

// newFor is how long after its creation a workload without a ready Pod is taken never to have had one.
const newFor = 10 * time.Minute

// expectFrontDoors gives the router every workload that names a Service, before any has been reconciled.
func (r *reconciler) expectFrontDoors(refs []decide.Ref) {
	services := map[decide.Ref][]string{}
	for _, ref := range refs {
		if in, ok := r.fleet.Lookup(ref); ok && len(in.Policy.WakeOn) > 0 {
			services[ref] = in.Policy.WakeOn
		}
	}
	r.router.Expect(services)
}

// member returns what the reconcile means for the workload's front doors. current is the workload after the writes.
func (p *reconciliation) member(current workload.Gathered, failed bool) routing.Member {
	if current.Object == nil {
		return routing.Member{}
	}
	d := p.decision
	// One without a schedule is a member only while it starts, so that the waker answers for what has just lost its schedule.
	isStarting := current.Replicas > 0 && !current.IsReady()
	if !d.Managed && !isStarting {
		return routing.Member{}
	}
	member := routing.Member{
		Services: p.gathered.Policy.WakeOn, Ignore: p.gathered.Policy.WakeIgnore, PodLabels: current.Object.PodLabels,
		Stage: stageOf(current.Input, d, failed), Listens: d.Listens, RefusesUntil: d.RefusesUntil, IsByRequest: d.Cause == decide.InUse,
		ReportEvery: decide.UseResolution(p.gathered.Policy), IsNew: d.Managed && p.clock.Since(current.Created.Time()) < newFor,
	}
	if request := p.gathered.FrontDoors.Request; request != nil && !failed && !d.WritesNothing {
		member.Answered = request.At
	}
	return member
}

func stageOf(in decide.Input, d decide.Decision, failed bool) frontdoor.Stage {
	switch {
	case in.IsReady():
		return frontdoor.Ready
	case !d.RefusesUntil.IsZero() || d.Parked:
		return frontdoor.Off
	case failed && in.Replicas == 0:
		return frontdoor.Stuck
	case in.State.Phase != decide.Asleep:
		return frontdoor.Starting
	case d.Wait != nil && d.Needs:
		return frontdoor.Waiting
	default:
		return frontdoor.Asleep
	}
}
