package routing

import (
	"cmp"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// Member is what a workload's last reconcile means for its front doors.
type Member struct {
	// Services and Ignore are its offhours/wake-on and offhours/wake-ignore.
	Services, Ignore []string
	// PodLabels is as in workload.Object.
	PodLabels string
	// Stage is empty until the workload has been reconciled.
	Stage frontdoor.Stage
	// Listens and RefusesUntil are as in decide.Decision. IsByRequest means that use keeps it awake.
	Listens, IsByRequest bool
	RefusesUntil         time.Time
	// IsNew means that it has just been created.
	IsNew bool
	// ReportEvery is as in frontdoor.Info.
	ReportEvery time.Duration
	// Answered is the time of the latest request that a reconcile has acted on.
	Answered time.Time
}

// member is a Member, and what the Router has found out about it.
type member struct {
	Member
	// doors is its Services, with the exposed ones in the place of "*". Both are in order.
	doors []string
	// hasFailingPod is what its Pods showed at podsChecked.
	hasFailingPod bool
	podsChecked   time.Time
}

// isDoneWith keeps a request from counting a second time, as it would once someone has ended the workload's use. It is false for nil.
func (m *member) isDoneWith(request decide.Use) bool {
	return m != nil && !m.Answered.Before(request.At) && !m.IsByRequest
}

func wantsExposed(services []string) bool { return slices.Contains(services, policy.ExposedServices) }

// Expect gives the Services of all workloads before they are first reconciled, so that no slice is taken for a stray one.
func (r *Router) Expect(services map[decide.Ref][]string) {
	if r == nil {
		return
	}
	for ref, names := range services {
		r.Set(ref, Member{Services: names})
	}
	close(r.hasMembers)
}

// Set replaces what a workload means for its front doors. The zero Member removes it.
func (r *Router) Set(ref decide.Ref, latest Member) {
	if r == nil {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	m := cmp.Or(r.members[ref], &member{})
	if latest.Answered.Before(m.Answered) {
		latest.Answered = m.Answered
	}
	m.Member, m.hasFailingPod = latest, m.hasFailingPod && latest.Stage == frontdoor.Starting
	r.joinDoors(ref, m)
	r.queueDoorsOf(ref.Namespace, m)
	if len(m.Services) == 0 {
		delete(r.members, ref)
		return
	}
	r.members[ref] = m
	if wantsExposed(m.Services) {
		r.askForRoutes()
	}
	select {
	case r.wanted <- struct{}{}:
	default:
	}
}

// joinDoors moves a member to the doors that it now has, and queues those that it has left or joined.
func (r *Router) joinDoors(ref decide.Ref, m *member) {
	before := m.doors
	m.doors = policy.WithExposed(m.Services, r.exposed[ref.Namespace])
	forOthers := func(services, than []string, do func(*door)) {
		for _, service := range services {
			if _, isInBoth := slices.BinarySearch(than, service); !isInBoth {
				name := frontdoor.Name{Namespace: ref.Namespace, Service: service}
				do(r.doorOf(name))
				r.queue.Add(name)
			}
		}
	}
	forOthers(before, m.doors, func(d *door) { delete(d.members, ref) })
	forOthers(m.doors, before, func(d *door) { d.members[ref] = m })
}

func (r *Router) queueDoorsOf(namespace string, m *member) {
	for _, service := range m.doors {
		r.queue.Add(frontdoor.Name{Namespace: namespace, Service: service})
	}
}

// FrontDoors returns what is known of a workload's Services.
func (r *Router) FrontDoors(ref decide.Ref, services []string, podLabels string) (known decide.FrontDoors) {
	if r == nil || len(services) == 0 {
		return known
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.isLoaded {
		return decide.FrontDoors{AwaitsWaker: true}
	}
	known.Exposed, known.IsExposedKnown = r.exposed[ref.Namespace], r.hasRoutes
	switch {
	case !wantsExposed(services):
	case r.hasRoutes:
		known.Hazards = r.explainDeniedRoutes(ref.Namespace)
	case r.wakers.isInstalled():
		known.AwaitsWaker = true
	default:
		known.Problems = []string{frontdoor.NoWaker.Explain(policy.ExposedServices)}
	}
	for _, service := range policy.WithExposed(services, known.Exposed) {
		d := cmp.Or(r.doors[frontdoor.Name{Namespace: ref.Namespace, Service: service}], &door{})
		isLatest := d.request != nil && (known.Request == nil || d.request.At.After(known.Request.At))
		if isLatest && !r.members[ref].isDoneWith(*d.request) {
			known.Request = d.request
		}
		switch problem := r.problemOf(service, d); {
		case problem != "":
			known.Problems = append(known.Problems, problem)
		case !frontdoor.LeadsTo(d.service, podLabels):
		case d.failedDial != "":
			known.Hazards = append(known.Hazards, d.failedDial.Explain(service))
		case d.leadsToWaker.IsZero():
			known.AwaitsWaker = true
		case d.leadsToWaker.After(known.LeadsToWaker):
			known.LeadsToWaker = d.leadsToWaker
		}
	}
	return known
}

func (r *Router) problemOf(service string, d *door) string {
	obstacle := cmp.Or(r.wakers.obstacle(), frontdoor.ObstacleOf(d.service))
	if obstacle == frontdoor.NoObstacle && d.lacksPorts() {
		obstacle = frontdoor.NoPortLeft
	}
	return cmp.Or(obstacle.Explain(service), d.failure)
}
