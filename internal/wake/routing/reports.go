package routing

import (
	"cmp"
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// leaseLingers is when a report is deleted although a member has not acted on it, so that it does not block the next.
const leaseLingers = 30 * time.Second

func (r *Router) leaseChanged(lease *coordinationv1.Lease, exists bool) {
	report := frontdoor.ReportOf(lease)
	if report.Dial != "" {
		return
	}
	request := decide.Use{At: report.At, Service: report.Name.Service, By: decide.User{Client: report.Client, Agent: report.Agent}}
	r.change(report.Name, func(d *door) bool {
		if !exists {
			d.lease = nil
			return false
		}
		// The waker's clock may be ahead of ours.
		now := r.Clock.Now()
		if request.At.After(now) {
			request.At = now
		}
		d.lease, d.request, d.reported = lease, &request, now
		return true
	})
}

func (r *Router) syncLease(ctx context.Context, name frontdoor.Name) error {
	r.lock.Lock()
	d := r.doorOf(name)
	lease := d.lease
	stays := lease == nil || !r.isLoaded || (!d.isAnswered() && r.comesLater(name, d.reported.Add(leaseLingers)))
	if !stays {
		d.lease = nil
	}
	r.lock.Unlock()
	if stays {
		return nil
	}
	err := r.Feed.API.Delete(ctx, lease, client.Preconditions{UID: &lease.UID})
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.doorOf(name).lease = cmp.Or(r.doorOf(name).lease, lease)
	return err
}
