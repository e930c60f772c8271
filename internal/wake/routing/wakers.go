package routing

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	// restartTakes is how long no waker may be ready before that is worth a Warning on each workload.
	restartTakes = 2 * time.Minute
	// withoutTargetRef is a label of the waker's Service. Istio's ambient mode needs endpoints that name no Pod.
	withoutTargetRef = "offhours/without-target-ref"
)

// wakers is what the waker's own Service shows of its Pods.
type wakers struct {
	// slices is by name.
	slices map[string]*discoveryv1.EndpointSlice
	// noneReadySince is zero while one is ready. areDown means that it was over restartTakes ago at the last check.
	noneReadySince time.Time
	areDown        bool
}

func newWakers() wakers { return wakers{slices: map[string]*discoveryv1.EndpointSlice{}} }

// isInstalled relies on Kubernetes keeping a slice even for a Service without Pods.
func (w *wakers) isInstalled() bool { return len(w.slices) > 0 }

func (w *wakers) obstacle() frontdoor.Obstacle {
	switch {
	case !w.isInstalled():
		return frontdoor.NoWaker
	case w.areDown:
		return frontdoor.WakerIsDown
	default:
		return frontdoor.NoObstacle
	}
}

// check brings areDown up to date, and reports whether it has changed.
func (w *wakers) check(now time.Time) (hasChanged bool) {
	since := cmp.Or(w.noneReadySince, now)
	for _, slice := range w.slices {
		if len(frontdoor.ReadyEndpoints(slice)) > 0 {
			since = time.Time{}
		}
	}
	wereDown := w.areDown
	w.noneReadySince, w.areDown = since, !since.IsZero() && now.Sub(since) >= restartTakes
	return w.areDown != wereDown
}

// terminating returns the endpoints of the Pods that have been told to stop.
func terminating(slice *discoveryv1.EndpointSlice) []discoveryv1.Endpoint {
	return slices.DeleteFunc(slices.Clone(slice.Endpoints), func(e discoveryv1.Endpoint) bool {
		return !ptr.Deref(e.Conditions.Terminating, false) || len(e.Addresses) == 0
	})
}

// endpoints returns some of the wakers in one IP family, as our slices list them. Load balancers of clouds need their nodes and
// Pods, and some proxies need all three conditions.
func (w *wakers) endpoints(family discoveryv1.AddressType, pick func(*discoveryv1.EndpointSlice) []discoveryv1.Endpoint) (endpoints []discoveryv1.Endpoint) {
	for _, slice := range w.slices {
		if slice.AddressType != family {
			continue
		}
		for _, waker := range pick(slice) {
			endpoint := discoveryv1.Endpoint{
				Addresses: waker.Addresses[:1], NodeName: waker.NodeName, Zone: waker.Zone, TargetRef: waker.TargetRef,
				Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
			}
			if slice.Labels[withoutTargetRef] == "true" {
				endpoint.TargetRef = nil
			}
			endpoints = append(endpoints, endpoint)
		}
	}
	slices.SortFunc(endpoints, func(a, b discoveryv1.Endpoint) int { return cmp.Compare(a.Addresses[0], b.Addresses[0]) })
	return endpoints
}

// familyOf returns a Service's first IP family.
func familyOf(service *corev1.Service) discoveryv1.AddressType {
	if len(service.Spec.IPFamilies) == 0 {
		return discoveryv1.AddressTypeIPv4
	}
	return discoveryv1.AddressType(service.Spec.IPFamilies[0])
}

func (r *Router) wakerChanged(slice *discoveryv1.EndpointSlice, exists bool) {
	r.changeAll(func() bool {
		before := r.wakers.obstacle()
		if r.wakers.slices[slice.Name] = slice; !exists {
			delete(r.wakers.slices, slice.Name)
		}
		r.wakers.check(r.Clock.Now())
		return r.wakers.obstacle() != before
	})
}

// checkWakers tells the members once no waker has been ready for too long. It reports whether the waker is installed.
func (r *Router) checkWakers() (isInstalled bool) {
	r.lock.Lock()
	hasChanged, isInstalled := r.wakers.check(r.Clock.Now()), r.wakers.isInstalled()
	r.lock.Unlock()
	if hasChanged {
		r.changeAll(func() bool { return true })
	}
	return isInstalled
}
