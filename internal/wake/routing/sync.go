package routing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/kube/cluster"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// syncNext brings one door up to date, and returns false once the queue is shut down.
func (r *Router) syncNext(ctx context.Context) bool {
	name, isShutDown := r.queue.Get()
	if isShutDown {
		return false
	}
	defer r.queue.Done(name)
	ctx, cancel := context.WithTimeout(ctx, cluster.RequestTimeout)
	defer cancel()
	if err := errors.Join(r.deleteCopy(ctx, name), r.syncSlice(ctx, name), r.syncLeases(ctx, name)); err != nil {
		r.queue.AddRateLimited(name)
		return true
	}
	r.queue.Forget(name)
	r.checkPods(ctx, name)
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.doorOf(name).isEmpty() {
		delete(r.doors, name)
	}
	return true
}

// deleteCopy removes what a backup has restored of another slice of ours. It leads to another Service's port, or to no waker at all.
func (r *Router) deleteCopy(ctx context.Context, name frontdoor.Name) error {
	r.lock.Lock()
	d := r.doorOf(name)
	copied := d.copied
	r.lock.Unlock()
	if copied == nil {
		return nil
	}
	if err := r.deleteExactly(ctx, copied); err != nil {
		return err
	}
	r.Log.Info("Deleted a copy of one of the waker's EndpointSlices", "namespace", copied.Namespace, "name", copied.Name)
	r.lock.Lock()
	defer r.lock.Unlock()
	if d.copied == copied {
		d.copied = nil
	}
	return nil
}

func (r *Router) syncSlice(ctx context.Context, name frontdoor.Name) error {
	r.lock.Lock()
	have := r.doorOf(name).slice
	want := r.wantedSlice(name, r.doorOf(name))
	r.lock.Unlock()
	var err error
	isToChange := want != have
	if isToChange {
		err = r.write(ctx, have, want)
	}
	if apierrors.IsConflict(err) || errors.Is(err, context.Canceled) {
		return err
	}
	if isGone := have != nil && apierrors.IsNotFound(err); isGone {
		want, err = nil, nil
	}

	r.lock.Lock()
	d := r.doorOf(name)
	failure := failureOf(name, err)
	isNews := failure != d.failure
	d.failure = failure
	isWritten := isToChange && err == nil
	isDeletedSince := have != nil && d.slice == nil
	isOvertaken := want != nil && (isDeletedSince || isOlder(want, d.slice))
	if isWritten && !isOvertaken {
		isNews = r.setSlice(d, want) || isNews
	}
	members := slices.Collect(maps.Keys(d.members))
	r.lock.Unlock()
	if isNews {
		r.Changed(members)
	}
	if isWritten {
		r.queue.Add(name) // A new slice has a second step to come.
	}
	return err
}

// failureOf describes a failed write. It omits the text of a network error, whose ports would make a new Warning of each try.
func failureOf(name frontdoor.Name, err error) string {
	if err == nil {
		return ""
	}
	cause := err.Error()
	if !errors.Is(err, errNoOwner) && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown {
		cause = "the API server does not answer"
	}
	return fmt.Sprintf("no request to the Service %s will wake it, as its EndpointSlice cannot be written: %s", name.Service, cause)
}

// comesLater reports whether a time is still ahead, and if so queues the door for then.
func (r *Router) comesLater(name frontdoor.Name, at time.Time) bool {
	wait := at.Sub(r.Clock.Now())
	if wait > 0 {
		r.queue.AddAfter(name, wait)
	}
	return wait > 0
}

// setSlice records a door's slice, or that it has none. It reports whether that concerns the members.
func (r *Router) setSlice(d *door, slice *discoveryv1.EndpointSlice) (isNews bool) {
	now := r.Clock.Now()
	forPorts := func(of *discoveryv1.EndpointSlice, do func(number int32, by servicePort)) {
		for _, port := range ptr.Deref(of, discoveryv1.EndpointSlice{}).Ports {
			do(ptr.Deref(port.Port, 0), servicePort{frontdoor.NameOf(of), ptr.Deref(port.Name, "")})
		}
	}
	forPorts(d.slice, func(_ int32, by servicePort) { r.ports.free(by, now) })
	forPorts(slice, func(number int32, by servicePort) { r.ports.claim(number, by, now) })
	lackedPorts, failedDial := d.lacksPorts(), d.failedDial
	if d.slice == nil || lackedPorts {
		d.hasPortsSince = now
	}
	switch {
	case slice == nil:
		d.failedDial, d.unwantedSince = "", time.Time{}
	case d.slice == nil && frontdoor.InfoOf(slice).FailedDial.IsFailure():
		d.failedDial = frontdoor.InfoOf(slice).FailedDial // An earlier run has written it.
	}
	d.slice = slice
	leads, led := slice != nil && len(slice.Endpoints) > 0, !d.leadsToWaker.IsZero()
	if !leads {
		d.leadsToWaker = time.Time{}
	} else if !led {
		d.leadsToWaker = now
	}
	return leads != led || d.lacksPorts() != lackedPorts || d.failedDial != failedDial
}

// write creates, updates or deletes a slice. It fills in want from the reply.
func (r *Router) write(ctx context.Context, have, want *discoveryv1.EndpointSlice) error {
	switch {
	case want == nil:
		return client.IgnoreNotFound(r.Feed.API.Delete(ctx, have, client.Preconditions{UID: &have.UID}))
	case have != nil:
		return r.Feed.API.Update(ctx, want)
	}
	owners, err := r.ownersFor(ctx, want.Namespace)
	if err != nil {
		return err
	}
	want.OwnerReferences = owners
	return r.Feed.API.Create(ctx, want)
}
