package routing

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/kube/feed"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// followRoutes watches the Ingresses and HTTPRoutes until ctx ends, from the moment at which a workload first needs them.
func (r *Router) followRoutes(ctx context.Context) {
	select {
	case <-r.wantsRoutes:
	case <-ctx.Done():
		return
	}
	r.Feed.FollowRoutes(ctx, r.routeChanged, r.routeAccessChanged)
	r.changeAll(func() bool {
		r.hasRoutes = ctx.Err() == nil
		return r.hasRoutes
	})
}

// awaitsRoutes reports whether the doors of a namespace may still lack the members that have a "*".
func (r *Router) awaitsRoutes(namespace string) bool {
	if r.hasRoutes {
		return false
	}
	for ref, m := range r.members {
		if ref.Namespace == namespace && wantsExposed(m.Services) {
			return true
		}
	}
	return false
}

func (r *Router) routeAccessChanged(routes feed.RouteList, isDenied bool) {
	r.changeAll(func() bool {
		wasDenied := r.deniedRoutes.Has(routes)
		if r.deniedRoutes.Delete(routes); isDenied {
			r.deniedRoutes.Insert(routes)
		}
		return isDenied != wasDenied
	})
}

func (r *Router) explainDeniedRoutes(namespace string) (warnings []string) {
	for routes := range r.deniedRoutes {
		if routes.Namespace == namespace || routes.Namespace == corev1.NamespaceAll {
			warnings = append(warnings, fmt.Sprintf(`offhours/wake-on: "*" misses the Services behind %s, as the controller may not list those; `+
				"apply manifests/waker.yaml or upgrade the chart again, or name the Services", routes.Resource))
		}
	}
	slices.Sort(warnings)
	return warnings
}

func (r *Router) routeChanged(route frontdoor.Route, exists bool) {
	r.lock.Lock()
	if r.routes[route.Namespace] == nil {
		r.routes[route.Namespace] = frontdoor.Routes{}
	}
	r.routes[route.Namespace].Put(route, exists)
	r.lock.Unlock()
	r.updateExposed(route.Namespace)
}

// updateExposed follows a change to a namespace's routes or Services. It gives the members with a "*" their new doors.
func (r *Router) updateExposed(namespace string) {
	var moved []decide.Ref
	r.lock.Lock()
	exposed := r.routes[namespace].Exposed(func(service string) *corev1.Service {
		if d := r.doors[frontdoor.Name{Namespace: namespace, Service: service}]; d != nil {
			return d.service
		}
		return nil
	})
	if !slices.Equal(exposed, r.exposed[namespace]) {
		r.exposed[namespace] = exposed
		for ref, m := range r.members {
			if ref.Namespace == namespace && wantsExposed(m.Services) {
				r.joinDoors(ref, m)
				moved = append(moved, ref)
			}
		}
	}
	if len(r.routes[namespace]) == 0 {
		delete(r.routes, namespace)
		delete(r.exposed, namespace)
	}
	r.lock.Unlock()
	r.Changed(moved)
}
