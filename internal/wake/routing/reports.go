package routing

import (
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

// relapseLasts is how long the waker stays out of a Service if a dial fails so soon after one has succeeded. Where only some wakers
// reach the Pods, they would otherwise all come and go every few seconds, and fail a share of the requests each time.
const relapseLasts = 10 * time.Minute

func (r *Router) leaseChanged(lease *coordinationv1.Lease, exists bool) {
	report := frontdoor.ReportOf(lease)
	if report.Dial != "" {
		r.dialChanged(report, lease, exists)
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

func (r *Router) dialChanged(report frontdoor.Report, lease *coordinationv1.Lease, exists bool) {
	if !exists {
		return
	}
	r.change(report.Name, func(d *door) bool {
		before, now := d.failedDial, r.Clock.Now()
		switch d.dialLease = lease; {
		case d.slice == nil:
		case report.Dial.IsFailure():
			if failsAgain := before == "" && now.Sub(d.rejoined) < relapseLasts; failsAgain {
				d.staysOutUntil = now.Add(relapseLasts)
			}
			d.failedDial = report.Dial
		case before != "" && !now.Before(d.staysOutUntil):
			d.failedDial, d.rejoined = "", now
		}
		return d.failedDial != before
	})
}

// syncLeases deletes the reports that have been acted on. That of a dial need not wait, because the waker repeats it until it
// sees the result.
func (r *Router) syncLeases(ctx context.Context, name frontdoor.Name) error {
	r.lock.Lock()
	d := r.doorOf(name)
	done := []*coordinationv1.Lease{d.dialLease}
	if d.lease != nil && r.isLoaded {
		if isAnswered := d.isAnswered() && !r.awaitsRoutes(name.Namespace); isAnswered || !r.comesLater(name, d.reported.Add(leaseLingers)) {
			done = append(done, d.lease)
		}
	}
	r.lock.Unlock()
	for _, lease := range done {
		if lease == nil {
			continue
		}
		if err := r.deleteExactly(ctx, lease); err != nil {
			return err
		}
		r.lock.Lock()
		switch lease {
		case d.lease:
			d.lease = nil
		case d.dialLease:
			d.dialLease = nil
		}
		r.lock.Unlock()
	}
	return nil
}

// deleteExactly leaves alone a newer object of the same name.
func (r *Router) deleteExactly(ctx context.Context, object client.Object) error {
	err := r.Feed.API.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
