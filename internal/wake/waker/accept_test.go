package waker

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func (d door) hold(requests int) {
	d.t.Helper()
	for range requests {
		d.request("GET /")
	}
	d.awaitHeld(requests)
}

func TestANamespaceAtItsLimitRefusesUntilAClientLeaves(t *testing.T) {
	d := sleepingDoor(t, func(l *Limits) { l.NamespaceConnections = 1 })
	first := d.request("GET /")
	d.awaitHeld(1)
	refusal := d.ask("GET /").want(http.StatusServiceUnavailable, "its limit of 1 connections")
	equal(t, "Retry-After", refusal.header.Get("Retry-After"), "10")
	d.wantCounted(overloaded, 1)

	must(t, first.Close())
	d.awaitIdle()
	d.podIsReady(appSaying(t, "the app"))
	d.ask("GET /").want(http.StatusOK, "the app")
}

func TestTheServicesOfANamespaceShareItsLimit(t *testing.T) {
	web := sleepingDoor(t, func(l *Limits) { l.NamespaceConnections = 1 })
	api := web.door(web.name.Namespace, web.port+1)
	api.name.Service = "api"
	api.publish(asleep)
	web.hold(1)
	api.ask("GET /").want(http.StatusServiceUnavailable, "its limit of 1 connections")
}

func TestAFloodClosesNoIdleConnectionOfASmallerNamespace(t *testing.T) {
	withDeadlines(t, func(t *testing.T, shop door) {
		shop.Limits.Connections, shop.Limits.ReservedConnections = 3, 0
		flooded := shop.door("flooded", shop.port+1)
		flooded.publish(asleep)
		idle := shop.request("GET /", fromBrowser)
		replyOn(t, idle).want(http.StatusServiceUnavailable, "is asleep")
		flooded.hold(2)
		synctest.Wait()
		replyOn(t, flooded.send("")).want(http.StatusServiceUnavailable, "its limit of 3 connections")
		shop.askOn(idle, "GET /", fromBrowser).want(http.StatusServiceUnavailable, "shop is asleep")
	})
}

func TestAnAnswerWhoseHeaderIsTooLargeIsRefused(t *testing.T) {
	d := sleepingDoor(t)
	d.podIsReady(httpApp(t, func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Set-Cookie", strings.Repeat("a", len(r.URL.Path)*(40<<10)))
	}))
	d.ask("GET /").want(http.StatusOK)
	d.ask("GET /2").want(http.StatusBadGateway)
}

func TestFloodsDoNotStarveAnotherNamespace(t *testing.T) {
	f := newFixture(t, func(l *Limits) {
		l.Connections, l.NamespaceConnections, l.ReservedConnections, l.SpareConnections = 8, 5, 2, 3
	})
	sleeping := func(namespace string, offset int32) door {
		d := f.door(namespace, frontdoor.FirstPort+offset)
		d.publish(asleep)
		return d
	}
	const isFull = "The waker is at its limit of 8 connections"
	flooded, alsoFlooded, quiet, last := sleeping("a", 0), sleeping("b", 1), sleeping("c", 2), sleeping("d", 3)
	flooded.hold(5)
	alsoFlooded.hold(3)
	alsoFlooded.ask("GET /").want(http.StatusServiceUnavailable, isFull)

	reserved := quiet.request("GET /")
	f.awaitHeld(1)
	quiet.hold(1)
	quiet.ask("GET /").want(http.StatusServiceUnavailable, isFull)
	last.hold(1)
	last.ask("GET /").want(http.StatusServiceUnavailable, isFull)

	quiet.podIsReady(appSaying(t, "the app"))
	replyOn(t, reserved).want(http.StatusOK, "the app")
}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	withDeadlines(t, func(t *testing.T, shop door) {
		shop.Limits.Connections, shop.Limits.NamespaceConnections, shop.Limits.ReservedConnections = 3, 2, 0
		bank := shop.door("bank", shop.port+1)
		bank.publish(asleep)
		idleOn := func(d door) duplex {
			conn := d.request("GET /", fromBrowser)
			replyOn(t, conn).want(http.StatusServiceUnavailable, "is asleep")
			synctest.Wait()
			d.clock.Step(time.Second)
			return conn
		}
		oldest, first, second := idleOn(bank), idleOn(shop), idleOn(shop)
		idleOn(shop)
		equal(t, "rest of the oldest connection of a Service at its limit", readAll(t, first), "")
		idleOn(bank)
		equal(t, "rest of the oldest connection of the Service with the most", readAll(t, second), "")
		bank.askOn(oldest, "GET /", fromBrowser).want(http.StatusServiceUnavailable, "bank is asleep")
		bank.wantCounted(overloaded, 0)
	})
}

func TestAHeaderThatIsTooLargeIsRefused(t *testing.T) {
	d := sleepingDoor(t)
	d.ask("GET /", fromBrowser, "Cookie: "+strings.Repeat("a", 31<<10)).want(http.StatusServiceUnavailable, "shop is asleep")
	d.ask("GET /", "Cookie: "+strings.Repeat("a", 40<<10)).want(http.StatusRequestHeaderFieldsTooLarge)
	d.wantNoReport()
}

func TestASlowHeaderIsRefused(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		takes(t, d.Limits.Header, func() { replyOn(t, d.send("GET / HTTP/1.1\r\n")).want(http.StatusRequestTimeout, "took too long") })
		d.wantNoReport()
		d.awaitIdle()
	})
}

func TestASlowBodyIsRefused(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		d.podIsReady(serveHTTP(t, newPipeListener(t), func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
		takes(t, d.Limits.BodyPause, func() {
			replyOn(t, d.request("POST /", "Content-Length: 10")).want(http.StatusRequestTimeout, "took too long")
		})
		d.awaitIdle()
	})
}

func TestAClientThatReadsNoAnswerIsLetGo(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		// The body follows once the header is read. ReverseProxy would otherwise wait on a mutex, which stops the fake time.
		hasHeader := make(chan struct{})
		d.onceHeld(serveHTTP(t, newPipeListener(t), func(out http.ResponseWriter, _ *http.Request) {
			out.(http.Flusher).Flush()
			<-hasHeader
			for err := error(nil); err == nil; {
				_, err = out.Write(make([]byte, 64<<10))
			}
		}))
		_, err := d.request("GET /endless").Read(make([]byte, 1<<10))
		must(t, err)
		close(hasHeader)
		takes(t, d.Limits.BodyPause, d.awaitIdle)
		d.wantCounted(held, 1)
	})
}
