package routing

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/kube/cluster"
	"github.com/kube-offhours/offhours/internal/kube/feed"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	workers = 8
	// askAgain is how often the Router asks for its rights, while a workload names a Service and there is no waker.
	askAgain = 3 * time.Second
)

// Start runs until ctx ends. It watches nothing unless it has the rights that come with the waker.
func (r *Router) Start(ctx context.Context) error {
	var pool sync.WaitGroup
	defer pool.Wait()
	defer r.queue.ShutDown()
	select {
	case <-r.hasMembers:
	case <-ctx.Done():
		return nil
	}
	for range workers {
		pool.Go(func() {
			for r.syncNext(ctx) {
			}
		})
	}
	for ctx.Err() == nil {
		err := r.Feed.AuthorizeRouter(ctx)
		if err == nil {
			err = r.follow(ctx)
		}
		if cluster.IsDenied(err) {
			r.turnOff()
			r.awaitReasonToAsk(ctx)
		} else {
			r.pause(ctx)
		}
	}
	return nil
}

func (r *Router) pause(ctx context.Context) {
	select {
	case <-r.Clock.After(askAgain):
	case <-ctx.Done():
	}
}

// awaitReasonToAsk keeps an install that does not use the feature from making any request. A waker may be installed
// meanwhile, so the first workload to name a Service is not given the old answer.
func (r *Router) awaitReasonToAsk(ctx context.Context) {
	r.lock.Lock()
	isInUse := len(r.members) > 0
	r.isLoaded = isInUse
	select {
	case <-r.wanted: // That signal is from before the answer.
	default:
	}
	r.lock.Unlock()
	if isInUse {
		r.pause(ctx)
		return
	}
	select {
	case <-r.wanted:
	case <-ctx.Done():
	}
}

// follow returns when ctx ends, or with a denial when the waker has been turned off.
func (r *Router) follow(parent context.Context) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	r.setLoaded(false)
	// A watch outlasts the right to it, so the sign to ask again is a list that does not come, or a waker that has gone.
	loaded := r.Feed.FollowForRouter(ctx, feed.Handlers{Service: r.serviceChanged, Slice: r.sliceChanged, Waker: r.wakerChanged, Request: r.leaseChanged})
	for !isLoadedSoon(ctx, loaded) {
		if err := r.Feed.AuthorizeRouter(ctx); cluster.IsDenied(err) || ctx.Err() != nil {
			return err
		}
	}
	r.setLoaded(true)
	r.Log.Info("Wake on request is on")
	go r.followRoutes(ctx)

	for r.pause(ctx); ctx.Err() == nil; r.pause(ctx) {
		if r.checkWakers() {
			continue
		}
		if err := r.Feed.AuthorizeRouter(ctx); cluster.IsDenied(err) {
			r.Log.Info("Wake on request is off")
			return err
		}
	}
	return ctx.Err()
}

func isLoadedSoon(ctx context.Context, loaded <-chan struct{}) bool {
	select {
	case <-loaded:
		return true
	case <-time.After(cluster.RequestTimeout):
	case <-ctx.Done():
	}
	return false
}

func (r *Router) setLoaded(isLoaded bool) {
	r.changeAll(func() bool {
		r.isLoaded = isLoaded
		return isLoaded
	})
}

// turnOff leaves only the members, with no waker.
func (r *Router) turnOff() {
	r.changeAll(func() bool {
		isNews := !r.isLoaded || r.wakers.isInstalled() || r.hasRoutes
		r.isLoaded, r.wakers, r.hasRoutes = true, newWakers(), false
		clear(r.routes)
		clear(r.exposed)
		clear(r.deniedRoutes)
		for _, d := range r.doors {
			r.setSlice(d, nil)
			d.service, d.copied, d.lease, d.dialLease = nil, nil, nil, nil
			d.withReadyPods.Clear()
		}
		return isNews
	})
}

func (r *Router) serviceChanged(service *corev1.Service, exists bool) {
	r.change(frontdoor.Name{Namespace: service.Namespace, Service: service.Name}, func(d *door) bool {
		if d.service = service; !exists {
			d.service = nil
		}
		return true
	})
	r.updateExposed(service.Namespace)
}

func (r *Router) sliceChanged(slice *discoveryv1.EndpointSlice, exists bool) {
	r.change(frontdoor.NameOf(slice), func(d *door) bool {
		d.withReadyPods.Delete(slice.Name)
		if exists && len(frontdoor.ReadyPods(slice)) > 0 {
			d.withReadyPods.Insert(slice.Name)
		}
		if exists && frontdoor.IsCopy(slice) {
			d.copied = slice
		}
		// A deletion that the watch has missed comes with an old version, so it is known by its UID.
		isLost := (!exists || frontdoor.IsCopy(slice)) && d.slice != nil && d.slice.UID == slice.UID
		switch {
		case isLost:
			return r.setSlice(d, nil)
		case exists && frontdoor.IsOurs(slice) && !isOlder(slice, d.slice):
			return r.setSlice(d, slice)
		default:
			return false
		}
	})
}

// isOlder reports whether the watch has brought a slice from before the reply to one of our own writes.
func isOlder(slice, than *discoveryv1.EndpointSlice) bool {
	return than != nil && workload.IsOlder(slice.ResourceVersion, than.ResourceVersion)
}
