package waker

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const retryAfterSeconds = 10

type clientKey struct{}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

// silent discards net/http's own log, whose lines would repeat what strangers have sent.
var silent = log.New(io.Discard, "", 0)

// newServer sets no limit to an idle connection. A client's next one might go straight to a Pod, where its use is not seen.
func (w *Waker) newServer() *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(w.answer), ErrorLog: silent, DisableGeneralOptionsHandler: true,
		MaxHeaderBytes: w.Limits.HeaderBytes, ReadHeaderTimeout: w.Limits.Header, ConnState: w.noteIdleness,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, conn)
		},
	}
}

func (w *Waker) noteIdleness(conn net.Conn, state http.ConnState) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if delete(w.idleSince, conn.(*client)); state == http.StateIdle {
		w.idleSince[conn.(*client)] = w.Clock.Now()
	}
}

// exchange is one HTTP request and its answer.
type exchange struct {
	*Waker
	client  *client
	out     http.ResponseWriter
	request *http.Request
	// body is nil if the request has none.
	body *pacedBody
}

func (w *Waker) answer(out http.ResponseWriter, r *http.Request) {
	c := clientOf(r.Context())
	if isKeptAlive := c.hasAnswer.Load(); isKeptAlive && w.isReassigned(c) {
		panic(http.ErrAbortHandler)
	}
	e := exchange{Waker: w, client: c, out: out, request: r}
	if r.Body != http.NoBody {
		e.body = &pacedBody{Reader: r.Body, client: c}
	}
	s := w.snapshotOf(c.target)
	switch purpose, from := classify(r, s.info.Ignore), callerOf(r); {
	case c.awaited != nil:
		awaited := *c.awaited
		c.awaited = nil
		e.finish(wait{from: &from}, awaited)
	case purpose == progressCall:
		e.sendProgress(&from)
	case purpose == watchCall:
		e.sendProgress(nil)
	case purpose == wakeButton:
		e.backToPage(from)
	case !s.hasPod() && purpose == healthCheck:
		// A load balancer whose checks failed would take the waker out of service.
		w.Metrics.count(healthy)
		e.begin(http.StatusOK)
	case !s.hasPod() && purpose == pageView:
		w.Metrics.count(shownPage)
		e.sendPage()
	case purpose == monitoring, purpose == healthCheck:
		e.passOn(wait{}, s)
	default:
		e.passOn(wait{from: &from, hasPage: purpose == pageView}, s)
	}
	if e.hasUnreadBody() {
		// net/http reads on before it closes the connection, and would wait for the body without end.
		_ = c.SetReadDeadline(time.Now().Add(w.Limits.Header))
	}
}

// passOn forwards a request on the client's connection to a Pod, or on a new one if that has ended or its Pod is no longer ready.
func (e exchange) passOn(waiting wait, s snapshot) {
	pod := e.client.pod.Load()
	if isUsable := pod != nil && pod.http != nil && pod.http.Available() > 0 && slices.Contains(s.addresses, pod.address); !isUsable {
		e.finish(waiting, e.connect(e.request.Context(), e.client, waiting))
		return
	}
	e.Metrics.count(forwarded)
	e.finish(waiting, waitResult{})
}

func (e exchange) finish(waiting wait, result waitResult) {
	if result.whyNot == "" {
		e.client.user.Store(waiting.from)
		defer e.client.user.Store(nil)
		e.client.countAsUse()
		e.forward(result.wasHeld)
		return
	}
	e.Metrics.count(result.whyNot)
	if waiting.hasPage {
		e.sendPage()
	} else {
		e.explain(result)
	}
}

func (e exchange) hasUnreadBody() bool { return e.body != nil && !e.body.isRead.Load() }

// decideOnKeepAlive must be called just before an answer's header is written.
func (e exchange) decideOnKeepAlive() {
	if e.hasUnreadBody() || !e.snapshotOf(e.client.target).keepsClients {
		e.out.Header().Set("Connection", "close")
	}
}

// begin writes the header of an answer of the waker's own.
func (e exchange) begin(status int) {
	e.decideOnKeepAlive()
	e.out.Header().Set("Cache-Control", "no-store")
	e.out.Header().Set("X-Content-Type-Options", "nosniff")
	e.out.WriteHeader(status)
}

func (e exchange) fail(status int, why string) {
	e.out.Header().Set("Content-Type", "text/plain; charset=utf-8")
	e.begin(status)
	_, _ = fmt.Fprintln(e.out, why) // It fails only if the client has left.
}

// explain tells a client why its request has reached no Pod.
func (e exchange) explain(result waitResult) {
	s, environment := e.snapshotOf(e.client.target), e.client.target.name.Namespace
	var why string
	switch {
	case result.whyNot == putToSleep:
		why = fmt.Sprintf("Someone has put this environment to sleep until %s. Its team can wake it with: %s", whenAwake(s.info), wakeCommand(environment))
	case result.whyNot == ignored:
		why = "This environment is asleep. Requests of this kind do not wake it."
	case result.whyNot == abandoned:
		// A client that has only closed its sending side is still there to read this.
		why = "This environment is waking up. Try again."
	case result.lastDial != "":
		why = dialTroubles[result.lastDial] + " Its team can look with: " + statusCommand(environment, s.info)
	default:
		why = fmt.Sprintf("This environment is waking up, and was not ready within %s. Try again. Its team can look with: %s",
			e.Limits.Hold, statusCommand(environment, s.info))
	}
	e.setRetryAfter(s)
	e.fail(http.StatusServiceUnavailable, why)
}

func (e exchange) setRetryAfter(s snapshot) {
	seconds := retryAfterSeconds
	if now := e.Clock.Now(); s.isPutToSleep(now) {
		seconds = int(s.info.AsleepUntil.Sub(now).Seconds()) + 1
	}
	e.out.Header().Set("Retry-After", strconv.Itoa(seconds))
}
