// Package feed is how the controller, the commands and the page get their objects: from one list of sources, through one store.
// A command loads the sources once. The controller and the page follow them.
//
//	source ─▶ Query ─▶ list | watchdog, Reflector ─▶ store ─▶ Fleet, or a handler
package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/kube/cluster"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// queriesAtOnce is how many first lists are fetched at a time.
const queriesAtOnce = 16

// Feed reads a part of a cluster into a Fleet.
type Feed struct {
	API   *cluster.Client
	Fleet *workload.Fleet
	// Kinds are those of the workloads and autoscalers. Namespaces has only "" for the whole cluster.
	Kinds      []*kinds.Kind
	Namespaces []string
	// Selector is a label selector for Handlers.Selected, or is empty.
	Selector string
	// Home is the controller's namespace.
	Home string
	// IsLimited holds what the handlers are given of each namespace to a quota.
	IsLimited bool
	// Changed, if it is set, is given the workloads that need a new Decision.
	Changed func([]decide.Ref)
	// Clock is the controller's. The other readers leave it nil.
	Clock clock.Clock

	watches watches
}

// Handlers get the objects that the Fleet does not hold. Each may keep its object, and may be called concurrently. For a deletion
// that the watch has missed, the object has only its name, UID and labels. A reader sets those of the sources that it uses.
type Handlers struct {
	Selected func(ref decide.Ref, matches bool)
	Service  func(service *corev1.Service, exists bool)
	// Slice gets the EndpointSlices of the workloads' namespaces, and Waker those of the waker's own Service.
	Slice, Waker func(slice *discoveryv1.EndpointSlice, exists bool)
	// Route gets the Ingresses and HTTPRoutes.
	Route func(route frontdoor.Route, exists bool)
	// Request gets the Leases by which the waker reports requests.
	Request func(lease *coordinationv1.Lease, exists bool)
	// Report gets the controller's Events about waits and holds. A command asks NeedsReports first.
	Report       func(event *corev1.Event, exists bool)
	NeedsReports func() bool
}

// Reading is one reader's way through the sources, and what came of it.
type Reading struct {
	*Feed
	// Notes says what could not be read.
	Notes []string

	reader   reader
	handlers Handlers
	log      logr.Logger
	// isReadOnly means that the controller needs no right to write.
	isReadOnly bool
	// asked is in order. failures has the errors of those that the reader goes on without.
	asked    []Query
	failures map[key]error
}

func (f *Feed) newReading(ctx context.Context, reader reader, handlers Handlers) *Reading {
	return &Reading{Feed: f, reader: reader, handlers: handlers, log: logr.FromContextOrDiscard(ctx), failures: map[key]error{}}
}

// Load reads the sources once, for a command.
func (f *Feed) Load(ctx context.Context, handlers Handlers) (*Reading, error) {
	r := f.newReading(ctx, command, handlers)
	return r, r.readAll(ctx)
}

// Follow is Load for the page. It returns once the first lists are in, and goes on watching until ctx ends.
func (f *Feed) Follow(ctx context.Context, handlers Handlers) (*Reading, error) {
	r := f.newReading(ctx, page, handlers)
	return r, r.readAll(ctx)
}

// LoadCalendars reads only the named calendars of the controller in a namespace.
func LoadCalendars(ctx context.Context, api *cluster.Client, home string) (calendars workload.Calendars) {
	q := calendarsIn(home, func(read workload.Calendars) { calendars = read })
	q.usesGet = true
	if err := (&Feed{API: api}).newStore(ctx, q).load(ctx); err != nil {
		return unreadCalendars(home, err)
	}
	return calendars
}

func (f *Feed) isClusterWide() bool { return slices.Contains(f.Namespaces, corev1.NamespaceAll) }

func (f *Feed) changed(refs []decide.Ref) {
	if f.Changed != nil {
		f.Changed(refs)
	}
}

// readAll also fails if every kind of workload is denied.
func (r *Reading) readAll(ctx context.Context) error {
	for _, s := range r.sources() {
		if err := r.read(ctx, s); err != nil {
			return err
		}
		if _, hasWorkloads := r.firstOfWorkloads(); !hasWorkloads {
			return r.failures[r.asked[0].key]
		}
	}
	return nil
}

func (r *Reading) sources() []source {
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.use[r.reader] == unused })
}

func (r *Reading) firstOfWorkloads() (Query, bool) {
	for _, q := range r.asked {
		if q.kind != nil && q.kind.Role == kinds.Workload && r.failures[q.key] == nil {
			return q, true
		}
	}
	return Query{}, false
}

// read opens the queries of a source, and treats each failure as the source says.
func (r *Reading) read(ctx context.Context, s source) error {
	queries := s.queriesFor(r)
	r.asked = append(r.asked, queries...)
	var failed []Query
	for i, err := range each(queries, func(q Query) error { return r.open(ctx, s, q) }) {
		if err == nil {
			continue
		}
		isDenial := apierrors.IsForbidden(err) || cluster.IsDenied(err)
		if goesOn := s.use[r.reader] == bestEffort || (s.use[r.reader] == optional && isDenial); !goesOn {
			return err
		}
		failed, r.failures[queries[i].key] = append(failed, queries[i]), err
		if s.standIn != nil {
			s.standIn(r, queries[i], err)
		}
	}
	if len(failed) > 0 && s.note != nil {
		r.Notes = slices.Compact(append(r.Notes, s.note(failed)))
	}
	return nil
}

func each(queries []Query, do func(Query) error) []error {
	errs := make([]error, len(queries))
	workqueue.ParallelizeUntil(context.Background(), queriesAtOnce, len(queries), func(i int) { errs[i] = do(queries[i]) })
	return errs
}

// open returns once the first list of a query is in. A follower first makes sure of its rights, because a watch that is denied
// only tries again and reports nothing.
func (r *Reading) open(ctx context.Context, s source, q Query) (err error) {
	var patience <-chan time.Time // The controller waits for as long as it takes.
	q.usesGet = q.name != "" && r.reader != controller
	switch r.reader {
	case command:
		return r.newStore(ctx, q).load(ctx)
	case page:
		err, patience = q.try(ctx, r.API), time.After(r.API.ListTimeout())
	default:
		q, err = r.authorize(ctx, s, q)
	}
	if err != nil {
		return err
	}
	loaded, _ := r.Watch(ctx, q)
	select {
	case <-loaded:
		return nil
	case <-patience:
		return fmt.Errorf("the API server has not finished its list of %s in %s", q.resource, r.API.ListTimeout())
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Has reports whether a resource was asked for, and read without a failure.
func (r *Reading) Has(resource schema.GroupResource) bool {
	return r.Failure(resource) == nil && slices.ContainsFunc(r.asked, func(q Query) bool { return q.resource == resource })
}

// Failure returns why some objects of a resource are left out, or nil.
func (r *Reading) Failure(resource schema.GroupResource) error {
	for _, q := range r.asked {
		if err := r.failures[q.key]; err != nil && q.resource == resource {
			return err
		}
	}
	return nil
}

// IsOutdated reports whether a new Reading would ask for more than this one did, such as the Namespace of a new workload.
func (r *Reading) IsOutdated() bool {
	asked := sets.New[key]()
	for _, q := range r.asked {
		asked.Insert(q.key)
	}
	return slices.ContainsFunc(r.sources(), func(s source) bool {
		return slices.ContainsFunc(s.queries(r), func(q Query) bool { return !asked.Has(q.key) })
	})
}

// Probe fails if the API server is gone, or no longer accepts the caller.
func (r *Reading) Probe(ctx context.Context) error {
	q, _ := r.firstOfWorkloads()
	return q.try(ctx, r.API)
}

// ReadableNamespaces returns the candidates in which the caller may list Deployments.
func ReadableNamespaces(ctx context.Context, api *cluster.Client, candidates []string) (readable []string) {
	for i, err := range each(ofKind(kinds.Deployments).In(candidates...), func(q Query) error { return q.try(ctx, api) }) {
		if !apierrors.IsForbidden(err) {
			readable = append(readable, candidates[i])
		}
	}
	return readable
}
