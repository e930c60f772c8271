package waker

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// newTransport returns one that dials nothing, but speaks HTTP on the connection that a client has to its Pod.
func newTransport() *http.Transport {
	// net/http's default of 10 MiB would let one app use up the waker's memory.
	const largestAnswerHeader = 64 << 10
	return &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return clientOf(ctx).pod.Load().Conn, nil },
		DisableCompression: true, MaxResponseHeaderBytes: largestAnswerHeader,
	}
}

// forward passes a request on to its client's Pod, as it came. It uses an http.ClientConn, because a Transport would send some
// requests again if the app hangs up.
func (e exchange) forward(wasHeld bool) {
	pod := e.client.pod.Load()
	isReused := pod.http != nil
	if !isReused {
		var err error
		if pod.http, err = e.transport.NewClientConn(e.request.Context(), "http", pod.address); err != nil {
			e.explainNoAnswer(isReused)
			return
		}
	}
	_ = http.NewResponseController(e.out).EnableFullDuplex()
	if e.body != nil {
		e.body.wasHeld = wasHeld
	}
	proxy := httputil.ReverseProxy{
		Transport: pod.http, FlushInterval: -1, BufferPool: smallBuffers{}, ErrorLog: silent,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { e.explainNoAnswer(isReused) },
		Rewrite: func(r *httputil.ProxyRequest) {
			if asItCame(r); e.body != nil {
				r.Out.Body = io.NopCloser(e.body)
			}
		},
		ModifyResponse: func(answer *http.Response) error {
			// net/http would guess a type for an answer that the app has given none.
			e.out.Header()["Content-Type"] = nil
			if answer.StatusCode != http.StatusSwitchingProtocols {
				e.decideOnKeepAlive()
			}
			return nil
		},
	}
	proxy.ServeHTTP(e.out, e.request)
}

func (e exchange) explainNoAnswer(isReused bool) {
	switch {
	case e.body != nil && e.body.wasTooSlow.Load():
		e.fail(http.StatusRequestTimeout, tooSlow)
	case isReused:
		// The app may have closed an idle connection just as the request came. Clients know what to do if they see the same.
		panic(http.ErrAbortHandler)
	default:
		e.fail(http.StatusBadGateway, "The app took the request, but gave no answer. It has not been sent again.")
	}
}

// asItCame puts back what ReverseProxy removes by default. The app is to see what it would see without the waker.
func asItCame(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery, r.Out.Close = "http", "pod", r.In.URL.RawQuery, r.In.Close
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

var errAbandoned = errors.New("the client has left")

// pacedBody fails a body in which the client pauses for too long, or whose client has left while it was held.
type pacedBody struct {
	io.Reader
	client             *client
	wasHeld            bool
	isRead, wasTooSlow atomic.Bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	if b.isRead.Load() {
		return 0, io.EOF // The connection may be serving its next request by now.
	}
	_ = b.client.SetReadDeadline(time.Now().Add(b.client.longestPause))
	n, err := b.Reader.Read(p)
	b.wasTooSlow.Store(errors.Is(err, os.ErrDeadlineExceeded))
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	// A body that is larger than the kernel's buffer hides the client's leaving until now. Without its end, no app accepts it.
	if b.wasHeld && b.client.hasLeft() {
		return 0, errAbandoned
	}
	// The app may now take as long as it likes to answer.
	_ = b.client.SetReadDeadline(time.Time{})
	b.isRead.Store(true)
	return n, err
}
