package feed

import (
	"context"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

var (
	httpRouteKind = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"}
	httpRoutes    = schema.GroupResource{Group: httpRouteKind.Group, Resource: "httproutes"}
)

// routes is the Ingresses and HTTPRoutes, which are read only once some workload has a "*" in its offhours/wake-on. The router
// gets them from FollowRoutes.
var routes = source{
	queries: func(r *Reading) []Query {
		asksForRoutes := func(ref decide.Ref) bool {
			in, exists := r.Fleet.Lookup(ref)
			return exists && slices.Contains(in.Policy.WakeOn, policy.ExposedServices)
		}
		if !slices.ContainsFunc(r.Fleet.Workloads(), asksForRoutes) {
			return nil
		}
		return r.routeQueries()
	},
	use: uses{command: bestEffort, page: bestEffort},
}

func (r *Reading) routeQueries() []Query {
	ingresses := Of(func(ingress *networkingv1.Ingress, exists bool) {
		r.handlers.Route(frontdoor.RouteOfIngress(ingress), exists)
	})
	blank, blankList := &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	blank.SetGroupVersionKind(httpRouteKind)
	blankList.SetGroupVersionKind(listKindOf(httpRouteKind))
	gatewayRoutes := Query{key: key{resource: httpRoutes}, blank: blank, blankList: blankList, changed: func(route client.Object, exists bool) {
		r.handlers.Route(frontdoor.RouteOfHTTPRoute(route.(*unstructured.Unstructured)), exists)
	}}
	return slices.Concat(ingresses.In(r.Namespaces...), gatewayRoutes.In(r.Namespaces...))
}

// HasAllRoutes reports whether the Ingresses have been read, and the HTTPRoutes too where the cluster has that kind.
func (r *Reading) HasAllRoutes() bool {
	return r.Has(networkingv1.Resource("ingresses")) && (r.Has(httpRoutes) || isNotServed(r.Failure(httpRoutes)))
}

func isNotServed(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// RouteList is one kind of route in one namespace, or in all if that is "".
type RouteList struct {
	Resource  schema.GroupResource
	Namespace string
}

// FollowRoutes follows the Ingresses and HTTPRoutes until ctx ends. It returns once each kind is loaded, or has turned out to be
// absent or denied. Such a kind is followed as soon as that changes. accessChanged is told of each denial, and of its end.
func (f *Feed) FollowRoutes(ctx context.Context, changed func(route frontdoor.Route, exists bool), accessChanged func(_ RouteList, isDenied bool)) {
	r := f.newReading(ctx, router, Handlers{Route: changed})
	var unsettled sync.WaitGroup
	for _, q := range r.routeQueries() {
		unsettled.Add(1)
		setDenied := func(isDenied bool) { accessChanged(RouteList{q.resource, q.namespace}, isDenied) }
		go r.followOnceServed(ctx, q, sync.OnceFunc(unsettled.Done), setDenied)
	}
	unsettled.Wait()
}

func (r *Reading) followOnceServed(ctx context.Context, q Query, settle func(), setDenied func(bool)) {
	defer settle()
	var wasDenied, isLogged bool
	for {
		err := q.try(ctx, r.API)
		if apierrors.IsForbidden(err) != wasDenied {
			wasDenied = !wasDenied
			setDenied(wasDenied)
		}
		if err == nil {
			break
		}
		pause := retryInterval
		if isNotServed(err) || wasDenied {
			pause = pollInterval
			settle()
		} else if !isLogged && ctx.Err() == nil {
			r.log.Error(err, "Cannot list a kind of route; trying again", "resource", q.resource.String())
			isLogged = true
		}
		select {
		case <-r.Clock.After(pause):
		case <-ctx.Done():
			return
		}
	}
	loaded, ended := r.Watch(ctx, q)
	select {
	case <-loaded:
	case <-ended:
	}
}
