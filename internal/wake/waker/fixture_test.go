package waker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// never is a limit that no test reaches, and the time after which one that hangs fails.
const never = time.Minute

// The header lines by which the Waker knows a browser, and the waiting page's own call.
const (
	fromBrowser = "Accept: text/html,*/*"
	fromPage    = progressHeader + ": wake"
)

var (
	evening = time.Date(2026, time.March, 2, 21, 0, 0, 0, time.UTC)
	asleep  = frontdoor.Info{Workloads: []frontdoor.Workload{{Name: "web", Stage: frontdoor.Asleep}}}
)

// watchedClock reports each timer, which is how a test knows that a request is being held.
type watchedClock struct {
	*clocktesting.FakeClock
	timers chan time.Duration
	// checks has the timers of checkPods instead.
	checks chan struct{}
}

func (c watchedClock) NewTimer(length time.Duration) clock.Timer {
	timer := c.FakeClock.NewTimer(length)
	if length == checkEvery {
		c.checks <- struct{}{}
	} else {
		c.timers <- length
	}
	return timer
}

// fixture is a Waker whose ports and Pods are all on loopback, or in memory. A Pod's address is only ever looked up in pods.
type fixture struct {
	*Waker
	t       *testing.T
	clock   watchedClock
	reports chan *frontdoor.Report
	logged  chan string
	opened  chan int32
	// dialError is how all dials fail, if it is set. taken is the bytes that the Waker has read from clients.
	dialError    atomic.Pointer[error]
	taken        atomic.Int64
	cannotListen atomic.Bool
	isInMemory   bool

	guard     sync.Mutex
	listeners map[int32]net.Listener
	pods      map[string]net.Listener
	dialled   []string
}

func newFixture(t *testing.T, changes ...func(*Limits)) *fixture {
	const plenty = 10000
	f := &fixture{
		t: t, clock: watchedClock{clocktesting.NewFakeClock(evening), make(chan time.Duration, plenty), make(chan struct{}, plenty)},
		reports: make(chan *frontdoor.Report, plenty), logged: make(chan string, plenty), opened: make(chan int32, plenty),
		listeners: map[int32]net.Listener{}, pods: map[string]net.Listener{},
	}
	limits := DefaultLimits
	limits.Header, limits.FirstBytes, limits.BodyPause = 2*never, 2*never, 2*never
	for _, change := range changes {
		change(&limits)
	}
	f.Waker = New(Options{
		Listen: f.listen, Dial: f.dialPod, Limits: limits, Clock: f.clock,
		Log: funcr.New(func(_, line string) { f.logged <- line }, funcr.Options{}),
		Report: func(_ context.Context, report frontdoor.Report) error {
			f.reports <- &report
			return nil
		},
	})
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) listen(port int32) (net.Listener, error) {
	if f.cannotListen.Load() {
		return nil, syscall.EMFILE
	}
	newListener := loopback
	if f.isInMemory {
		newListener = newPipeListener
	}
	listener := newListener(f.t)
	f.guard.Lock()
	defer f.guard.Unlock()
	f.listeners[port] = listener
	f.opened <- port
	if f.isInMemory {
		return listener, nil
	}
	return countingListener{listener, &f.taken}, nil
}

func (f *fixture) dialPod(_ context.Context, _, address string) (net.Conn, error) {
	f.guard.Lock()
	f.dialled = append(f.dialled, address)
	pod, exists := f.pods[address]
	f.guard.Unlock()
	if err := f.dialError.Load(); err != nil {
		return nil, *err
	}
	if !exists {
		return nil, syscall.ECONNREFUSED
	}
	return connectTo(pod)
}

func (f *fixture) failDials(err error) { f.dialError.Store(&err) }

func (f *fixture) dials() []string {
	f.guard.Lock()
	defer f.guard.Unlock()
	return slices.Clone(f.dialled)
}

func (f *fixture) awaitHeld(requests int) {
	f.t.Helper()
	for range requests {
		receive(f.t, f.clock.timers)
	}
}

func (f *fixture) awaitIdle() {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), never)
	defer cancel()
	if f.drain(ctx); ctx.Err() != nil {
		f.t.Fatal("a connection is still counted as open")
	}
}

func (f *fixture) wantCounted(o outcome, want float64) {
	f.t.Helper()
	equal(f.t, "requests counted as "+string(o), testutil.ToFloat64(f.Metrics.requests.WithLabelValues(string(o))), want)
}

type countingListener struct {
	net.Listener
	taken *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return countingConn{conn, l.taken}, err
}

type countingConn struct {
	net.Conn
	taken *atomic.Int64
}

func (c countingConn) CloseWrite() error { return closeWrite(c.Conn) }

func (c countingConn) SyscallConn() (syscall.RawConn, error) {
	return c.Conn.(syscall.Conn).SyscallConn()
}

func (c countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.taken.Add(int64(n))
	return n, err
}

// door is one port of the Service "web" in some namespace.
type door struct {
	*fixture
	name     frontdoor.Name
	port     int32
	portName string
}

func (f *fixture) door(namespace string, port int32) door {
	return door{f, frontdoor.Name{Namespace: namespace, Service: "web"}, port, "main"}
}

func sleepingDoor(t *testing.T, changes ...func(*Limits)) door {
	d := newFixture(t, changes...).door("shop", frontdoor.FirstPort)
	d.publish(asleep)
	return d
}

func (d door) ourSlice(info frontdoor.Info) *discoveryv1.EndpointSlice {
	slice := frontdoor.NewSlice(d.name, info)
	slice.Ports = []discoveryv1.EndpointPort{{Name: &d.portName, Port: &d.port}}
	return slice
}

func (d door) publish(info frontdoor.Info) { d.SliceChanged(d.ourSlice(info), true) }
func (d door) withdraw()                   { d.SliceChanged(d.ourSlice(asleep), false) }

// podSlice returns Kubernetes' own slice for one ready Pod, which the server stands in for.
func (d door) podSlice(server net.Listener) *discoveryv1.EndpointSlice {
	d.guard.Lock()
	defer d.guard.Unlock()
	ip := fmt.Sprintf("192.0.2.%d", len(d.pods)+1)
	d.pods[ip+":8080"] = server
	return &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.name.Namespace, Name: d.name.Service + "-" + d.portName, Labels: map[string]string{
			discoveryv1.LabelServiceName: d.name.Service, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io",
		}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: &d.portName, Port: new(int32(8080))}},
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{ip}}},
	}
}

// podsAreReady publishes one slice with the Pods of several.
func (d door) podsAreReady(each ...*discoveryv1.EndpointSlice) {
	all := each[0].DeepCopy()
	for _, slice := range each[1:] {
		all.Endpoints = append(all.Endpoints, slice.Endpoints...)
	}
	d.SliceChanged(all, true)
}

func (d door) podIsReady(server net.Listener) { d.SliceChanged(d.podSlice(server), true) }

// onceHeld makes a Pod ready as soon as a request is waiting, for clients that block until they have their answer.
func (d door) onceHeld(server net.Listener) {
	go func() {
		select {
		case <-d.clock.timers:
			d.podIsReady(server)
		case <-d.t.Context().Done():
		}
	}()
}

func (d door) address() string { return d.listener().Addr().String() }

func (d door) listener() net.Listener {
	d.guard.Lock()
	defer d.guard.Unlock()
	return d.listeners[d.port]
}

func (d door) wantNoReport() {
	d.t.Helper()
	if !d.lastUse().IsZero() {
		d.t.Errorf("a request to %s has counted as use", d.name)
	}
}

// send opens a connection, and writes the text to it.
func (d door) send(text string) duplex {
	d.t.Helper()
	conn, err := connectTo(d.listener())
	must(d.t, err)
	d.t.Cleanup(func() { _ = conn.Close() })
	must(d.t, conn.SetDeadline(time.Now().Add(never)))
	_, err = io.WriteString(conn, text)
	must(d.t, err)
	return conn
}

// request sends a line such as "GET /" and its header lines.
func (d door) request(line string, headers ...string) duplex {
	d.t.Helper()
	return d.send(requestText(line, headers...))
}

func requestText(line string, headers ...string) string {
	return strings.Join(slices.Concat([]string{line + " HTTP/1.1", "Host: shop.example"}, headers), "\r\n") + "\r\n\r\n"
}

// requestOn is request for a connection that is open already.
func (d door) requestOn(conn net.Conn, line string, headers ...string) {
	d.t.Helper()
	_, err := io.WriteString(conn, requestText(line, headers...))
	must(d.t, err)
}

func (d door) askOn(conn net.Conn, line string, headers ...string) reply {
	d.t.Helper()
	d.requestOn(conn, line, headers...)
	return replyOn(d.t, conn)
}

// lastUse is when the Waker has last reported use. The report itself is sent in the background.
func (d door) lastUse() time.Time {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.services[d.name].reported
}

func (d door) ask(line string, headers ...string) reply {
	d.t.Helper()
	conn := d.request(line, headers...)
	defer conn.Close()
	return replyOn(d.t, conn)
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
	closes bool
}

func replyOn(t *testing.T, conn net.Conn) reply {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	return reply{t, response.StatusCode, response.Header, readAll(t, response.Body), response.Close}
}

func (r reply) want(status int, texts ...string) reply {
	r.t.Helper()
	equal(r.t, "status", r.status, status)
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("the answer lacks %q:\n%s", text, r.body)
		}
	}
	return r
}

func (r reply) wantNone(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.t.Errorf("the answer has %q:\n%s", text, r.body)
		}
	}
}

func httpApp(t *testing.T, handler http.HandlerFunc) net.Listener {
	return serveHTTP(t, loopback(t), handler)
}

func serveHTTP(t *testing.T, listener net.Listener, handler http.HandlerFunc) net.Listener {
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return listener
}

func appSaying(t *testing.T, text string) net.Listener {
	return httpApp(t, func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, text) })
}

func loopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func serveTCP(listener net.Listener, serve func(net.Conn)) net.Listener {
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener
}

func readAll(t *testing.T, from io.Reader) string {
	t.Helper()
	all, err := io.ReadAll(from)
	must(t, err)
	return string(all)
}

func receive[Item any](t *testing.T, from <-chan Item) (item Item) {
	t.Helper()
	select {
	case item = <-from:
	case <-time.After(never):
		t.Fatalf("no %T has come", item)
	}
	return item
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[Value comparable](t *testing.T, what string, got, want Value) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
