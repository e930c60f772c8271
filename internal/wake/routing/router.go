// Package routing is the controller's part of wake on request. It leads the Services of sleeping workloads to the waker,
// through EndpointSlices of its own, and hands the waker's reports to the workloads' reconciles.
package routing

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/kube/fairqueue"
	"github.com/kube-offhours/offhours/internal/kube/feed"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// Options says where a Router works.
type Options struct {
	// Feed has the client, the workloads' namespaces, and as its Home the waker's.
	Feed *feed.Feed
	// Changed is given the workloads that need a new Decision.
	Changed func([]decide.Ref)
	Clock   clock.Clock
	Log     logr.Logger
}

// Router is safe for concurrent use. A nil one knows of no front doors.
type Router struct {
	Options
	queue workqueue.TypedRateLimitingInterface[frontdoor.Name]
	// hasMembers is closed once Expect has been given every workload. wanted is signalled when one names a Service.
	hasMembers chan struct{}
	wanted     chan struct{}
	// wantsRoutes is closed by askForRoutes, once a workload has a "*" in its offhours/wake-on.
	wantsRoutes  chan struct{}
	askForRoutes func()

	lock sync.Mutex
	// isLoaded means that it is known whether there is a waker.
	isLoaded bool
	wakers   wakers
	doors    map[frontdoor.Name]*door
	members  map[decide.Ref]*member
	ports    *ports
	// routes and exposed are by namespace. hasRoutes means that they are complete.
	routes    map[string]frontdoor.Routes
	exposed   map[string][]string
	hasRoutes bool
	// deniedRoutes is those that the controller may not list.
	deniedRoutes sets.Set[feed.RouteList]
}

// New returns a Router that does nothing until it is started.
func New(options Options) *Router {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[frontdoor.Name](50*time.Millisecond, 30*time.Second)
	queue := fairqueue.New(fairqueue.Options[frontdoor.Name]{
		Workers: workers, Retries: limiter, NamespaceOf: func(name frontdoor.Name) string { return name.Namespace },
	})
	r := &Router{
		Options: options, queue: queue, hasMembers: make(chan struct{}), wanted: make(chan struct{}, 1), wantsRoutes: make(chan struct{}),
		wakers: newWakers(), doors: map[frontdoor.Name]*door{}, members: map[decide.Ref]*member{}, ports: newPorts(),
		routes: map[string]frontdoor.Routes{}, exposed: map[string][]string{}, deniedRoutes: sets.New[feed.RouteList](),
	}
	r.askForRoutes = sync.OnceFunc(func() { close(r.wantsRoutes) })
	return r
}

func (r *Router) doorOf(name frontdoor.Name) *door {
	if r.doors[name] == nil {
		r.doors[name] = &door{members: map[decide.Ref]*member{}, withReadyPods: sets.New[string]()}
	}
	return r.doors[name]
}

// change makes a change to one door, and queues it. If edit returns true, the door's members are reconciled.
func (r *Router) change(name frontdoor.Name, edit func(*door) (concernsMembers bool)) {
	var refs []decide.Ref
	r.lock.Lock()
	if d := r.doorOf(name); edit(d) {
		refs = slices.Collect(maps.Keys(d.members))
	}
	r.lock.Unlock()
	r.queue.Add(name)
	r.Changed(refs)
}

// changeAll is change for something that bears on every door.
func (r *Router) changeAll(edit func() (concernsMembers bool)) {
	var refs []decide.Ref
	r.lock.Lock()
	if edit() {
		refs = slices.Collect(maps.Keys(r.members))
	}
	for name := range r.doors {
		r.queue.Add(name)
	}
	r.lock.Unlock()
	r.Changed(refs)
}
