package routing

import (
	"slices"
	"testing"

	"github.com/kube-offhours/offhours/internal/kube/feed"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestAStarFollowsTheRoutes(t *testing.T) {
	w, star := newWorld(t), []string{"*"}
	w.sleep()
	w.Set(web, Member{Services: star, PodLabels: webPods, Stage: frontdoor.Asleep, Listens: true})
	w.setWakers("192.0.2.2")
	w.settle()
	w.mustLeadTo("192.0.2.2") // Until the routes are loaded, no slice is a stray one.
	w.setWakers("192.0.2.1")

	route := frontdoor.Route{Kind: "Ingress", Namespace: "shop", Name: "web", Services: []string{"web", "missing"}}
	w.routeChanged(route, true)
	w.hasRoutes = true
	w.settle()
	w.mustLeadTo("192.0.2.1")
	if known := w.FrontDoors(web, star, webPods); !slices.Equal(known.Exposed, []string{"web"}) || len(known.Problems) > 0 || known.AwaitsWaker {
		t.Errorf("with a route, it knows %+v", known)
	}

	w.routeChanged(route, false)
	w.settle()
	w.mustLeadTo()
	if known := w.FrontDoors(web, star, webPods); !known.IsExposedKnown || len(known.Exposed)+len(known.Problems) > 0 || known.AwaitsWaker {
		t.Errorf("without one, it knows %+v", known)
	}
}

func TestAStarIsWarnedOfRoutesThatMayNotBeListed(t *testing.T) {
	w := newWorld(t)
	w.hasRoutes = true
	for _, step := range []struct {
		namespace string
		isDenied  bool
		want      int
	}{{"bank", true, 0}, {"shop", true, 1}, {"shop", false, 0}, {"", true, 1}} {
		w.routeAccessChanged(feed.RouteList{Namespace: step.namespace}, step.isDenied)
		if got := w.FrontDoors(web, []string{"*"}, webPods).Hazards; len(got) != step.want || len(w.known().Hazards) > 0 {
			t.Errorf("after %+v, the hazards are %q, and those of a named Service %q", step, got, w.known().Hazards)
		}
	}
}
