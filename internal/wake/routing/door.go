package routing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// mostListed bounds the workloads on the waiting page, and so the size of the EndpointSlice.
const mostListed = 12

// Member is what a workload's last reconcile means for its front doors.
type Member struct {
	Services, Ignore []string
	// PodLabels is as in workload.Object.
	PodLabels string
	// Stage is empty until the workload has been reconciled.
	Stage frontdoor.Stage
	// Listens, RefusesUntil and IsByRequest are as in decide.Decision.
	Listens, IsByRequest bool
	RefusesUntil         time.Time
	// Answered is the time of the latest request that a reconcile has acted on.
	Answered time.Time
}

// isDoneWith keeps a request from counting a second time, as it would once someone has ended the workload's use.
func (m Member) isDoneWith(request decide.Use) bool {
	return !m.Answered.Before(request.At) && !m.IsByRequest
}

// door is all that is known of one Service, whether any workload names it or not.
type door struct {
	service *corev1.Service
	members map[decide.Ref]Member
	// withReadyPods is the names of Kubernetes' own slices that list a ready Pod.
	withReadyPods sets.Set[string]

	// slice is ours, or nil. leadsToWaker is since when it has had endpoints.
	slice                                *discoveryv1.EndpointSlice
	created, leadsToWaker, unwantedSince time.Time
	// failure is why the slice could not be written, or is empty.
	failure string

	// request stays once its lease has been deleted, for a member whose write is still being retried.
	request  *decide.Use
	lease    *coordinationv1.Lease
	reported time.Time
}

func (d *door) isEmpty() bool {
	hasObjects := d.service != nil || d.slice != nil || d.lease != nil
	return !hasObjects && len(d.members) == 0 && len(d.withReadyPods) == 0
}

// leadsTo reports whether the Service selects these pods. It assumes so where their labels are unknown.
func (d *door) leadsTo(podLabels string) bool {
	set, _ := labels.ConvertSelectorToLabelsMap(podLabels) // They were written from a valid set.
	return len(set) == 0 || (d.service != nil && labels.SelectorFromValidatedSet(d.service.Spec.Selector).Matches(set))
}

// awaitsReconciles is true just after a start, while it is not yet known what the members need.
func (d *door) awaitsReconciles() bool {
	return d.hasMember(func(m Member) bool { return m.Stage == "" })
}

func (d *door) hasMember(such func(Member) bool) bool {
	for _, member := range d.members {
		if such(member) {
			return true
		}
	}
	return false
}

// needsWaker reports whether the Service is to lead to the waker: while a member sleeps or is about to, and after a wake
// until a Pod is ready.
func (d *door) needsWaker() bool {
	lacksPods := len(d.withReadyPods) == 0
	return d.hasMember(func(m Member) bool {
		isPutToSleep := !m.RefusesUntil.IsZero() && d.leadsTo(m.PodLabels)
		isWaking := lacksPods && (d.slice != nil || m.IsByRequest)
		return m.Listens || isPutToSleep || isWaking
	})
}

// refusesUntil is zero unless all that could answer a request is under an asleep-until.
func (d *door) refusesUntil() (until time.Time) {
	isBacked := d.hasMember(func(m Member) bool { return d.leadsTo(m.PodLabels) })
	for _, m := range d.members {
		if isBacked && !d.leadsTo(m.PodLabels) {
			continue
		}
		if m.RefusesUntil.IsZero() {
			return time.Time{}
		}
		until = decide.Earliest(until, m.RefusesUntil)
	}
	return until
}

// info lists first the workloads that the Service leads to, as those are the ones that a visitor waits for.
func (d *door) info() frontdoor.Info {
	info := frontdoor.Info{AsleepUntil: d.refusesUntil()}
	if !info.AsleepUntil.IsZero() {
		info.Zone = info.AsleepUntil.Location().String()
	}
	var backing, others []frontdoor.Workload
	ignored := sets.New[string]()
	byName := func(a, b decide.Ref) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) }
	for _, ref := range slices.SortedFunc(maps.Keys(d.members), byName) {
		m := d.members[ref]
		ignored.Insert(m.Ignore...)
		line := frontdoor.Workload{Name: ref.Name, Stage: m.Stage}
		if !d.leadsTo(m.PodLabels) {
			others = append(others, line)
			continue
		}
		if line.Stage == frontdoor.Off && m.PodLabels != "" {
			line.Stage = frontdoor.Stuck
		}
		backing = append(backing, line)
	}
	all := slices.Concat(backing, others)
	info.Ignore, info.Workloads, info.More = sets.List(ignored), all[:min(len(all), mostListed)], max(len(all)-mostListed, 0)
	return info
}

// isAnswered reports whether every member has acted on the request that was last reported.
func (d *door) isAnswered() bool {
	return !d.hasMember(func(m Member) bool { return m.Answered.Before(d.request.At) })
}
