package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Follower tells of each change to the objects of a kind that is no workload, such as Services.
type Follower[Object client.Object] struct {
	Client *Client
	// Blank and BlankList are empty ones of the kind.
	Blank     Object
	BlankList client.ObjectList
	// Namespaces has "" for all. Selector is a label selector, or is empty.
	Namespaces []string
	Selector   string
	Changed    func(object Object, exists bool)
}

// Start follows until ctx ends. It returns what tells whether Changed has had all of the first lists.
func (f Follower[Object]) Start(ctx context.Context) (loaded []cache.InformerSynced) {
	tell := func(exists bool) func(any) {
		return func(item any) {
			if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
				item = missed.Obj
			}
			f.Changed(item.(Object), exists)
		}
	}
	for _, namespace := range f.Namespaces {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: f.source(namespace), ObjectType: f.Blank,
			Handler: cache.ResourceEventHandlerFuncs{AddFunc: tell(true), UpdateFunc: func(_, item any) { tell(true)(item) }, DeleteFunc: tell(false)},
			Transform: func(item any) (any, error) {
				if object, ok := item.(client.Object); ok {
					object.SetManagedFields(nil)
				}
				return item, nil
			},
		})
		go informer.RunWithContext(ctx)
		loaded = append(loaded, informer.HasSynced)
	}
	return loaded
}

func (f Follower[Object]) source(namespace string) *cache.ListWatch {
	narrowed := func(options metav1.ListOptions) *client.ListOptions {
		options.LabelSelector = f.Selector
		return &client.ListOptions{Namespace: namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
	}
	blankList := func() client.ObjectList { return f.BlankList.DeepCopyObject().(client.ObjectList) }
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := blankList()
			return list, f.Client.List(ctx, list, narrowed(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.Client.Watch(ctx, blankList(), narrowed(options))
		},
	}
}
