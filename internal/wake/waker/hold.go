package waker

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// A Pod that is ready may still refuse its first dials. The pause doubles, so that a burst does not hammer it.
const (
	firstRedial   = 50 * time.Millisecond
	slowestRedial = 400 * time.Millisecond
)

// snapshot is a target at one moment.
type snapshot struct {
	info        frontdoor.Info
	addresses   []string
	wakingSince time.Time
	failedDial  frontdoor.Dial
	// keepsClients is false once they should look for the Pods, or for another waker, with a new connection.
	keepsClients bool
	changed      <-chan struct{}
}

func (w *Waker) snapshotOf(t target) snapshot {
	w.lock.Lock()
	defer w.lock.Unlock()
	return snapshot{
		info: t.info, addresses: t.ready[t.portName], wakingSince: t.wakingSince, failedDial: t.failedDial, changed: t.changed,
		keepsClients: len(t.wanted) > 0 && t.failedDial == "" && !w.isLeaving,
	}
}

func (s snapshot) hasPod() bool                    { return len(s.addresses) > 0 }
func (s snapshot) isPutToSleep(now time.Time) bool { return now.Before(s.info.AsleepUntil) }

// podConn is a connection to a Pod.
type podConn struct {
	net.Conn
	address string
	// http is nil until a request is sent on it.
	http *http.ClientConn
}

// wait is a request, or a connection that is not HTTP/1, that needs a Pod.
type wait struct {
	// from is nil if it does not count as use. It then waits for no wake.
	from *caller
	// hasPage means that it can be answered with the waiting page, which is better than to wait on for a Pod that refuses.
	hasPage bool
}

// waitResult is how a wait has ended.
type waitResult struct {
	// whyNot is empty if the client now has a Pod. Otherwise, the caller counts it.
	whyNot  outcome
	wasHeld bool
	// lastDial is how the last dial has failed, or is empty if no Pod was ready.
	lastDial frontdoor.Dial
}

// connect gives a client a new connection to a ready Pod, as soon as there is one. Nothing has been sent on it, so no request can
// reach the app twice.
func (w *Waker) connect(ctx context.Context, c *client, waiting wait) (result waitResult) {
	c.leavePod()
	began, redial, failures := w.Clock.Now(), firstRedial, 0
	end := func(whyNot outcome) waitResult {
		result.whyNot = whyNot
		return result
	}
	for {
		s, now := w.snapshotOf(c.target), w.Clock.Now()
		if waiting.from != nil {
			c.report(*waiting.from)
		}
		pause := reportEvery
		switch result.lastDial = ""; {
		case s.hasPod():
			if result.lastDial = w.dialFor(ctx, c, s.addresses[failures%len(s.addresses)]); result.lastDial == frontdoor.DialSucceeded {
				w.Metrics.connected(result.wasHeld, w.Clock.Since(began))
				return result
			}
			mayYetListen := result.lastDial == frontdoor.DialRefused && !waiting.hasPage
			if w.snapshotOf(c.target).failedDial != "" && !mayYetListen {
				return end(unreachable)
			}
			pause, redial, failures = redial, min(2*redial, slowestRedial), failures+1
		case s.isPutToSleep(now):
			return end(putToSleep)
		case waiting.from == nil:
			return end(ignored)
		case waiting.hasPage:
			return end(shownPage) // The Pod that was ready has gone again.
		}
		left := w.Limits.Hold - now.Sub(began)
		if left <= 0 {
			return end(timedOut)
		}
		if !result.wasHeld {
			result.wasHeld = true
			w.Metrics.holding.Inc()
			defer w.Metrics.holding.Dec()
		}
		if w.pause(ctx, min(pause, left), s.changed); ctx.Err() != nil || c.hasLeft() {
			return end(abandoned)
		}
	}
}

// hasLeft reports whether an HTTP client has hung up. In other protocols, one that has closed its sending side may be waiting
// for an answer.
func (c *client) hasLeft() bool { return (c.isHTTP.Load() || c.isHTTP2) && hasHungUp(c.Conn) }

func (w *Waker) dialFor(ctx context.Context, c *client, address string) frontdoor.Dial {
	began := w.Clock.Now()
	conn, err := w.dial(ctx, address)
	switch {
	case err == nil:
		c.pod.Store(&podConn{Conn: conn, address: address})
	case ctx.Err() == nil:
		w.lock.Lock()
		defer w.lock.Unlock()
		w.startChecking(c.target.service, began)
	}
	return frontdoor.DialOf(err)
}

func (w *Waker) pause(ctx context.Context, length time.Duration, interrupt <-chan struct{}) {
	timer := w.Clock.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C():
	case <-interrupt:
	case <-ctx.Done():
	}
}
