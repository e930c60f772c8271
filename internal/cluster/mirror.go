package cluster

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/workload"
)

// Mirror keeps a Fleet up to date with one kind. It is client-go's Reflector with the Fleet as its store, rather than an
// informer, so that nothing but workload.Objects stays in memory and the reply to a write is seen at once.
type Mirror struct {
	Client *Client
	Fleet  *workload.Fleet
	Kind   *kinds.Kind
	// Namespace is "" for all. For the kind Namespace it names the only one to watch.
	Namespace string
	// ByRole follows that one Namespace with no more than a namespaced Role can grant.
	ByRole bool
	// Changed is told of the workloads that need a new Decision.
	Changed func([]decide.Ref)
}

// Start runs the Mirror until ctx ends. loaded is closed once the first list is in the Fleet, and done at the end.
func (m Mirror) Start(ctx context.Context) (loaded, done <-chan struct{}) {
	store := &mirrorStore{Mirror: m, loaded: make(chan struct{})}
	source := &cache.ListWatch{ListWithContextFunc: m.list, WatchFuncWithContext: m.watch}
	var lister cache.ListerWatcher = source
	if m.ByRole {
		lister = ownNamespace{&cache.ListWatch{ListWithContextFunc: m.getNamespace, WatchFuncWithContext: m.watchNamespace}}
	}
	reflector := cache.NewReflectorWithOptions(lister, workload.Blank(m.Kind, decide.Ref{}), store, cache.ReflectorOptions{
		Name: m.Kind.Resource, Backoff: &reconnect,
	})
	reflector.WatchListPageSize = PageSize
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		reflector.RunWithContext(ctx)
	}()
	return store.loaded, ended
}

// reconnect waits 5 seconds at most, where client-go would wait a minute. While the watch is down, a new override goes
// unseen.
var reconnect = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt32, Cap: 5 * time.Second}

func (m Mirror) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	options.ResourceVersion = "" // with "0" the server ignores the limit, and sends everything at once
	objects, page, err := m.Client.Page(ctx, m.Kind, m.Namespace, m.narrowed(options))
	list := &internalversion.List{ListMeta: page}
	for _, object := range objects {
		list.Items = append(list.Items, wrap(object))
	}
	return list, err
}

func (m Mirror) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return m.Client.Watch(ctx, workload.BlankList(m.Kind), &client.ListOptions{Namespace: m.Namespace, Raw: new(m.narrowed(options))})
}

func (m Mirror) narrowed(options metav1.ListOptions) metav1.ListOptions {
	if m.Kind == kinds.Namespaces && m.Namespace != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", m.Namespace).String()
	}
	return options
}

// item lets a workload.Object pass through client-go's list and store code.
type item struct {
	metav1.PartialObjectMetadata
	object *workload.Object
}

func wrap(object *workload.Object) *item {
	wrapped := &item{object: object}
	wrapped.Namespace, wrapped.Name = object.Ref.Namespace, object.Ref.Name
	return wrapped
}

// mirrorStore is a cache.TransformingStore, which is why its methods take any.
type mirrorStore struct {
	Mirror
	loaded     chan struct{}
	markLoaded sync.Once
}

func (s *mirrorStore) read(from any) (*workload.Object, error) {
	switch from := from.(type) {
	case *item:
		return from.object, nil
	case client.Object:
		return workload.Read(s.Kind, from), nil
	default:
		return nil, fmt.Errorf("the watch of %s gave a %T", s.Kind.Resource, from)
	}
}

// Transformer reduces each object of a streamed first list to a workload.Object as it arrives.
func (s *mirrorStore) Transformer() cache.TransformFunc {
	return func(from any) (any, error) {
		object, err := s.read(from)
		if err != nil {
			return nil, err
		}
		return wrap(object), nil
	}
}

func (s *mirrorStore) Add(from any) error { return s.Update(from) }

func (s *mirrorStore) Update(from any) error {
	if seen, ok := from.(client.Object); ok && s.Fleet.Has(s.Kind, seen) {
		return nil // The Fleet already has this version, from the reply to our own write.
	}
	object, err := s.read(from)
	if err == nil {
		s.Changed(s.Fleet.Put(object))
	}
	return err
}

func (s *mirrorStore) Delete(from any) error {
	object, err := s.read(from)
	if err == nil {
		s.Changed(s.Fleet.Delete(object.Ref))
	}
	return err
}

func (s *mirrorStore) Replace(items []any, _ string) error {
	objects := make([]*workload.Object, len(items))
	for i, from := range items {
		var err error
		if objects[i], err = s.read(from); err != nil {
			return err
		}
	}
	s.Changed(s.Fleet.Replace(s.Kind, s.Namespace, objects))
	s.markLoaded.Do(func() { close(s.loaded) })
	return nil
}

func (s *mirrorStore) Resync() error { return nil }
