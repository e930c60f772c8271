package routing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// mostListed bounds the workloads on the waiting page, and so the size of the EndpointSlice.
const mostListed = 12

// door is all that is known of one Service, whether any workload names it or not.
type door struct {
	service *corev1.Service
	members map[decide.Ref]*member
	// withReadyPods is the names of Kubernetes' own slices that list a ready Pod.
	withReadyPods sets.Set[string]

	// slice is ours, or nil. hasPortsSince and leadsToWaker are since when it has had ports, and endpoints.
	slice                                      *discoveryv1.EndpointSlice
	hasPortsSince, leadsToWaker, unwantedSince time.Time
	// copied is a copy that has taken the name of our slice, or nil.
	copied *discoveryv1.EndpointSlice
	// failedDial is as in frontdoor.Info. dialLease is the report of a dial, until it has been deleted.
	failedDial frontdoor.Dial
	dialLease  *coordinationv1.Lease
	// rejoined is when a failedDial last ended. None ends before staysOutUntil.
	rejoined, staysOutUntil time.Time
	// failure is why the slice could not be written, or is empty.
	failure string

	// request stays once its lease has been deleted, for a member whose write is still being retried.
	request  *decide.Use
	lease    *coordinationv1.Lease
	reported time.Time
}

func (d *door) isEmpty() bool {
	hasObjects := d.service != nil || d.slice != nil || d.copied != nil || d.lease != nil || d.dialLease != nil
	return !hasObjects && len(d.members) == 0 && len(d.withReadyPods) == 0
}

func (d *door) leadsTo(podLabels string) bool { return frontdoor.LeadsTo(d.service, podLabels) }

func (d *door) lacksPods() bool { return len(d.withReadyPods) == 0 }

// lacksPorts reports whether the waker had too few ports left for the door's slice.
func (d *door) lacksPorts() bool { return d.slice != nil && len(d.slice.Ports) == 0 }

// awaitsReconciles is true just after a start, while it is not yet known what the members need.
func (d *door) awaitsReconciles() bool {
	return d.hasMember(func(m *member) bool { return m.Stage == "" })
}

func (d *door) hasMember(such func(*member) bool) bool {
	for _, member := range d.members {
		if such(member) {
			return true
		}
	}
	return false
}

// needsSlice reports whether the Service is to have a slice of ours: while a member is outside its hours or about to be, and after
// a wake or its creation until a Pod is ready. After a failed dial the slice stays, so that status shows that, and the waker tries again.
func (d *door) needsSlice() bool {
	return d.hasMember(func(m *member) bool {
		isPutToSleep := !m.RefusesUntil.IsZero() && d.leadsTo(m.PodLabels)
		hasNeverRun := m.IsNew && m.Stage == frontdoor.Starting && d.leadsTo(m.PodLabels)
		isWaking := d.lacksPods() && (d.slice != nil || m.IsByRequest || hasNeverRun)
		return m.Listens || isPutToSleep || isWaking || d.failedDial != ""
	})
}

// refusesUntil is zero unless all that could answer a request is under an asleep-until.
func (d *door) refusesUntil() (until time.Time) {
	isBacked := d.hasMember(func(m *member) bool { return d.leadsTo(m.PodLabels) })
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
	info := frontdoor.Info{AsleepUntil: d.refusesUntil(), FailedDial: d.failedDial}
	if !info.AsleepUntil.IsZero() {
		info.Zone = info.AsleepUntil.Location().String()
	}
	var backing, others []frontdoor.Workload
	ignored := sets.New[string]()
	byName := func(a, b decide.Ref) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) }
	for _, ref := range slices.SortedFunc(maps.Keys(d.members), byName) {
		m := d.members[ref]
		ignored.Insert(m.Ignore...)
		info.ReportEvery = min(cmp.Or(info.ReportEvery, m.ReportEvery), m.ReportEvery)
		line := frontdoor.Workload{Name: ref.Name, Stage: m.Stage}
		if m.hasFailingPod {
			line.Stage = frontdoor.Failing
		}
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
	return !d.hasMember(func(m *member) bool { return m.Answered.Before(d.request.At) })
}
