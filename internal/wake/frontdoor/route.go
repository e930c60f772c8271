package frontdoor

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Route is an Ingress or an HTTPRoute.
type Route struct {
	Kind, Namespace, Name string
	// Services is those that it leads to in its own namespace. A route must not put the waker in front of another tenant's.
	Services []string
}

// RouteOfIngress reads the backends of an Ingress.
func RouteOfIngress(ingress *networkingv1.Ingress) Route {
	route := Route{Kind: "Ingress", Namespace: ingress.Namespace, Name: ingress.Name}
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			route.Services = append(route.Services, backend.Service.Name)
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			add(&path.Backend)
		}
	}
	return route
}

// httpRoute is the part of the Gateway API's type that names Services.
type httpRoute struct {
	Spec struct {
		Rules []struct {
			BackendRefs []struct {
				Group     string `json:"group"`
				Kind      string `json:"kind"`
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"backendRefs"`
		} `json:"rules"`
	} `json:"spec"`
}

// RouteOfHTTPRoute reads the backends of an HTTPRoute.
func RouteOfHTTPRoute(object *unstructured.Unstructured) Route {
	route := Route{Kind: "HTTPRoute", Namespace: object.GetNamespace(), Name: object.GetName()}
	var read httpRoute
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &read) // The CRD's schema has checked the types.
	for _, rule := range read.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			isService := backend.Group == corev1.GroupName && cmp.Or(backend.Kind, "Service") == "Service"
			if isService && cmp.Or(backend.Namespace, route.Namespace) == route.Namespace {
				route.Services = append(route.Services, backend.Name)
			}
		}
	}
	return route
}

// Routes is the Services of each Route of one namespace.
type Routes map[string][]string

// Put records a Route, or that it is gone.
func (r Routes) Put(route Route, exists bool) {
	key := route.Kind + "/" + route.Name
	if r[key] = route.Services; !exists {
		delete(r, key)
	}
}

// Exposed returns the Services that the Routes lead to, in order. It leaves out those that the waker cannot answer for, because
// nobody has named them. serviceOf returns nil for one that does not exist.
func (r Routes) Exposed(serviceOf func(name string) *corev1.Service) []string {
	names := sets.List(sets.New(slices.Concat(slices.Collect(maps.Values(r))...)...))
	names = slices.DeleteFunc(names, func(name string) bool { return ObstacleOf(serviceOf(name)) != NoObstacle })
	// One more than can have a port is enough for a Warning, and bounds the work for a namespace.
	return names[:min(len(names), MostPortsOfANamespace+1)]
}
