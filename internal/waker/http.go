package waker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"sync"
	"time"
)

const retryAfterSeconds = 10

// handOff is the listener of the HTTP server. It is given the connections that have turned out to speak HTTP/1.
type handOff struct {
	clients chan net.Conn
	closed  chan struct{}
	close   func()
}

func newHandOff() *handOff {
	closed := make(chan struct{})
	return &handOff{clients: make(chan net.Conn), closed: closed, close: sync.OnceFunc(func() { close(closed) })}
}

func (h *handOff) Addr() net.Addr { return &net.TCPAddr{} }

func (h *handOff) Close() error {
	h.close()
	return nil
}

func (h *handOff) Accept() (net.Conn, error) {
	select {
	case c := <-h.clients:
		return c, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (w *Waker) serveHTTP(c *client) {
	c.isHTTP.Store(true)
	select {
	case w.handOff.clients <- c:
	case <-w.handOff.closed:
		_ = c.Close()
	}
}

type clientKey struct{}

func clientOf(r *http.Request) *client { return r.Context().Value(clientKey{}).(*client) }

// silent is for net/http's own log, whose lines would repeat what strangers have sent.
var silent = log.New(io.Discard, "", 0)

func (w *Waker) newServer() *http.Server {
	server := &http.Server{
		Handler: http.HandlerFunc(w.answer), ErrorLog: silent, DisableGeneralOptionsHandler: true,
		MaxHeaderBytes: w.Limits.HeaderBytes, ReadHeaderTimeout: w.Limits.Header,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, conn)
		},
	}
	// A connection that was kept alive would go on passing through the waker once the Pods are back.
	server.SetKeepAlivesEnabled(false)
	return server
}

func (w *Waker) answer(out http.ResponseWriter, r *http.Request) {
	t := clientOf(r).target
	v, from := w.look(t), callerOf(r)
	hasPod := len(v.addresses) > 0
	// An answer without a Pod leaves the body unread, and net/http would wait for that without end.
	_ = http.NewResponseController(out).SetReadDeadline(time.Now().Add(w.Limits.Header))

	switch purpose := classify(r, v.info.Ignore); {
	case purpose == progressCall:
		w.report(t, from)
		w.sendProgress(out, t)
	case purpose == wakeButton:
		w.report(t, from)
		backToPage(out, r)
	case purpose == monitoring, hasPod && purpose == healthCheck:
		w.forward(out, r, t, nil)
	case hasPod:
		w.forward(out, r, t, &from)
	case purpose == healthCheck:
		// A load balancer whose checks failed would take the waker out of service.
		w.Metrics.count(healthy)
	case purpose == pageView:
		w.Metrics.count(shownPage)
		w.sendPage(out, r, t)
	default:
		w.forward(out, r, t, &from)
	}
}

func unavailable(out http.ResponseWriter, retryAfter int, why string) {
	out.Header().Set("Retry-After", strconv.Itoa(retryAfter))
	out.Header().Set("Cache-Control", "no-store")
	http.Error(out, why, http.StatusServiceUnavailable)
}

// forward holds a request until there is a Pod, and then passes it on as it came.
func (w *Waker) forward(out http.ResponseWriter, r *http.Request, t target, from *caller) {
	control := http.NewResponseController(out)
	_ = control.SetReadDeadline(time.Time{})
	pod, err := w.connect(r.Context(), t, from)
	if err != nil {
		_ = control.SetReadDeadline(time.Now().Add(w.Limits.Header))
		w.explain(out, t, err)
		return
	}
	defer pod.Close()
	_ = control.EnableFullDuplex()
	if r.Body != http.NoBody {
		r.Body = &pacedBody{r.Body, control, w.Limits.BodyPause}
	}
	proxy := httputil.ReverseProxy{
		Rewrite: asItCame, FlushInterval: -1, BufferPool: smallBuffers{}, ErrorLog: silent,
		Transport: &http.Transport{
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return pod, nil },
			DisableKeepAlives: true, DisableCompression: true,
		},
		ErrorHandler: explainNoAnswer,
	}
	// net/http would guess a type for an answer that the app has given none.
	out.Header()["Content-Type"] = nil
	proxy.ServeHTTP(out, r)
}

func explainNoAnswer(out http.ResponseWriter, r *http.Request, _ error) {
	if clientOf(r).timedOut.Load() {
		http.Error(out, tooSlow, http.StatusRequestTimeout)
		return
	}
	http.Error(out, "The app took the request, but gave no answer. It has not been sent again.", http.StatusBadGateway)
}

func (w *Waker) explain(out http.ResponseWriter, t target, err error) {
	w.Metrics.count(outcomeOf(err))
	switch {
	case errors.Is(err, errPutToSleep):
		info := w.look(t).info
		unavailable(out, w.secondsUntil(info.AsleepUntil), fmt.Sprintf("Someone has put this environment to sleep until %s.", whenAwake(info)))
	case errors.Is(err, errNotUse):
		unavailable(out, retryAfterSeconds, "This environment is asleep. Requests of this kind do not wake it.")
	case errors.Is(err, errHeldTooLong):
		unavailable(out, retryAfterSeconds, fmt.Sprintf("This environment is waking up, and was not ready within %s. Try again.", w.Limits.Hold))
	default:
		// A client that has only closed its sending side is still there to read this.
		unavailable(out, retryAfterSeconds, "This environment is waking up. Try again.")
	}
}

func (w *Waker) secondsUntil(t time.Time) int { return max(int(t.Sub(w.Clock.Now()).Seconds())+1, 1) }

// asItCame puts back what ReverseProxy removes by default. The app is to see what it would see without the waker.
func asItCame(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "pod", r.In.URL.RawQuery
	// net/url would encode the path anew. It takes an Opaque that begins with two slashes for a host.
	path, _, _ := strings.Cut(r.In.RequestURI, "?")
	if isPlainPath := strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//"); isPlainPath {
		r.Out.URL.Opaque = path
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// pacedBody fails a body in which the client pauses for too long.
type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
	pause   time.Duration
}

func (b *pacedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(b.pause))
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		// The app may now take as long as it likes to answer.
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// smallBuffers keeps a burst of a thousand answers from taking 32 kB each.
type smallBuffers struct{}

func (smallBuffers) Get() []byte { return make([]byte, 4<<10) }
func (smallBuffers) Put([]byte)  {}
