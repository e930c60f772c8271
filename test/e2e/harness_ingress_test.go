package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
	"github.com/kube-offhours/offhours/internal/wake/waker"
)

// A shop is an ingress, a waker and an app with no cluster behind them, so that a test decides what a browser meets, and when.
type shop struct {
	t     *testing.T
	url   string
	waker *waker.Waker
	// route is what the ingress does with a request. toWaker and toApp are the usual ones.
	route          atomic.Pointer[http.HandlerFunc]
	toWaker, toApp http.HandlerFunc
	// atIngress has each request's method and progress header, atApp its method and address, and reports its Service.
	atIngress, atApp, reports record
	// begun and ended have the methods of the requests at the ingress.
	begun, ended record
}

var shopService = frontdoor.Name{Namespace: "shop", Service: "web"}

// newShop returns one that is asleep.
func newShop(t *testing.T, app http.HandlerFunc) *shop {
	s := &shop{t: t}
	s.toApp = func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/favicon.ico" {
			s.atApp.add(r.Method + " " + r.RequestURI)
			app(w, r)
		}
	}
	pod := httptest.NewServer(s.toApp)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.waker = waker.New(waker.Options{
		Listen: func(int32) (net.Listener, error) { return listener, nil },
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, pod.Listener.Addr().String())
		},
		Report: func(_ context.Context, report frontdoor.Report) error {
			s.reports.add(report.Name.String())
			return nil
		},
		Limits: waker.DefaultLimits, Clock: clock.RealClock{}, Log: logr.Discard(),
	})
	s.webIs(frontdoor.Asleep)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	s.toWaker = proxy.ServeHTTP
	s.routes(s.toWaker)
	ingress := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A browser sends this only to HTTPS and loopback, so the waker has to do without it.
		r.Header.Del("Sec-Fetch-Mode")
		route := *s.route.Load()
		s.atIngress.add(r.Method + " " + r.Header.Get("Offhours-Progress"))
		s.begun.add(r.Method)
		defer s.ended.add(r.Method)
		route(w, r)
	}))
	s.url = ingress.URL
	t.Cleanup(func() {
		s.waker.Close()
		ingress.Close()
		pod.Close()
	})
	return s
}

func (s *shop) routes(route http.HandlerFunc) { s.route.Store(&route) }

func (s *shop) publish(info frontdoor.Info) {
	slice := frontdoor.NewSlice(shopService, info)
	slice.Ports = []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(frontdoor.FirstPort))}}
	s.waker.SliceChanged(slice, true)
}

func (s *shop) webIs(stage frontdoor.Stage) {
	s.publish(frontdoor.Info{Workloads: []frontdoor.Workload{{Name: "web", Stage: stage}}})
}

func (s *shop) podIsReady(isReady bool) {
	s.waker.SliceChanged(&discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: shopService.Namespace, Name: "web-pods", Labels: map[string]string{
			discoveryv1.LabelServiceName: shopService.Service, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io",
		}},
		Ports:     []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(8080))}},
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.2"}}},
	}, isReady)
}

func (s *shop) waitForWake() {
	s.t.Helper()
	s.reports.waitFor(s.t, shopService.String(), 1)
}

// waitForOpen waits until the ingress has so many requests with a method that have no answer yet.
func (s *shop) waitForOpen(method string, want int) {
	s.t.Helper()
	eventually(s.t, func() error {
		if open := s.begun.count(method) - s.ended.count(method); open != want {
			return fmt.Errorf("%d requests with %s are open, want %d", open, method, want)
		}
		return nil
	})
}

func (s *shop) appHasSeen(want ...string) {
	s.t.Helper()
	if got := s.atApp.all(); !slices.Equal(got, want) {
		s.t.Errorf("the app has seen %q, want %q", got, want)
	}
}

// A record is a list that is safe for concurrent use.
type record struct {
	lock    sync.Mutex
	entries []string
}

func (r *record) add(entry string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.entries = append(r.entries, entry)
}

func (r *record) all() []string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.entries)
}

func (r *record) count(entry string) int {
	return len(slices.DeleteFunc(r.all(), func(other string) bool { return other != entry }))
}

func (r *record) waitFor(t *testing.T, entry string, times int) {
	t.Helper()
	eventually(t, func() error {
		if r.count(entry) < times {
			return fmt.Errorf("want %q %d times in %q", entry, times, r.all())
		}
		return nil
	})
}
