package routing

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	// wakerOpensPort is how long a new slice has no endpoints. The waker learns of a port from the slice, and has to
	// listen on it before any proxy sends a request there.
	wakerOpensPort = 500 * time.Millisecond
	// sliceLingers keeps a slice that is no longer needed for a moment, in case the Pod that is ready is one that is
	// already on its way out.
	sliceLingers = time.Second
	// askForPortsEvery is how often a Service tries again that has been left without ports.
	askForPortsEvery = 30 * time.Second
)

// wantedSlice returns the door's own slice if that is to stay as it is, and nil if there is to be none. A slice outlasts the
// waker's Pods, so that a new one finds its ports as it starts.
func (r *Router) wantedSlice(name frontdoor.Name, d *door) *discoveryv1.EndpointSlice {
	switch {
	case !r.isLoaded:
		return d.slice
	case !r.wakers.isInstalled(), frontdoor.ObstacleOf(d.service) != frontdoor.NoObstacle:
		return nil
	case d.slice != nil && d.slice.AddressType != familyOf(d.service):
		return nil
	case d.awaitsReconciles():
		return d.slice
	case d.needsSlice(), d.slice != nil && r.awaitsRoutes(name.Namespace):
		d.unwantedSince = time.Time{}
		return r.neededSlice(name, d)
	case d.slice == nil:
		return nil
	}
	d.unwantedSince = cmp.Or(d.unwantedSince, r.Clock.Now())
	if r.comesLater(name, d.unwantedSince.Add(sliceLingers)) {
		return d.slice
	}
	return nil
}

func (r *Router) neededSlice(name frontdoor.Name, d *door) *discoveryv1.EndpointSlice {
	info, ports := d.info(), r.portsFor(name, d.service)
	if awaitsItsMembers := len(d.members) == 0; awaitsItsMembers {
		info = frontdoor.InfoOf(d.slice)
	}
	var endpoints []discoveryv1.Endpoint
	switch {
	case len(ports) == 0:
		info = frontdoor.Info{LacksPorts: true}
		r.queue.AddAfter(name, askForPortsEvery)
	case d.slice == nil, d.lacksPorts():
	case len(d.slice.Endpoints) > 0, !r.comesLater(name, d.hasPortsSince.Add(wakerOpensPort)):
		endpoints, info.AwaitsSuccessor = r.endpointsFor(d)
	}
	want, have := frontdoor.NewSlice(name, info), d.slice
	want.AddressType, want.Ports, want.Endpoints = familyOf(d.service), ports, endpoints
	if have == nil {
		return want
	}
	if len(endpoints) > 0 || frontdoor.IsSealed(have) {
		frontdoor.Seal(want, have.UID)
	}
	same := equality.Semantic.DeepDerivative(want.Annotations, have.Annotations) && equality.Semantic.DeepEqual(want.Ports, have.Ports)
	if same && equality.Semantic.DeepEqual(want.Endpoints, have.Endpoints) {
		return have
	}
	want.ResourceVersion, want.OwnerReferences = have.ResourceVersion, have.OwnerReferences
	return want
}

// portsFor returns a port of the waker for each TCP port of a Service, or none if too few are left.
func (r *Router) portsFor(name frontdoor.Name, service *corev1.Service) (ports []discoveryv1.EndpointPort) {
	ofService := slices.DeleteFunc(slices.Clone(service.Spec.Ports), func(p corev1.ServicePort) bool { return !frontdoor.IsTCP(p) })
	var names []string
	for _, port := range ofService {
		names = append(names, port.Name)
	}
	numbers, err := r.ports.offerAll(name, names, r.Clock.Now())
	if err != nil {
		return nil
	}
	for i, port := range ofService {
		ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &numbers[i], Protocol: new(corev1.ProtocolTCP), AppProtocol: port.AppProtocol})
	}
	return ports
}

// endpointsFor returns the wakers that a door is to lead to. Beside a ready Pod it takes only those that are sure to work, because any
// other would fail a share of the requests. Without one, a waker that is about to stop is better than none.
func (r *Router) endpointsFor(d *door) (_ []discoveryv1.Endpoint, areTerminating bool) {
	family := familyOf(d.service)
	switch ready := r.wakers.endpoints(family, frontdoor.ReadyEndpoints); {
	case !d.lacksPods() && d.failedDial != "":
		return nil, false
	case len(ready) > 0, !d.lacksPods(), r.wakers.areDown:
		return ready, false
	}
	leaving := r.wakers.endpoints(family, terminating)
	return leaving, len(leaving) > 0
}
