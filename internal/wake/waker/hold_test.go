package waker

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestAPodThatRefusesItsFirstDialsLosesNoRequest(t *testing.T) {
	d := sleepingDoor(t)
	var calls atomic.Int32
	d.failDials(syscall.ECONNREFUSED)
	d.podIsReady(httpApp(t, func(out http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.CopyN(out, r.Body, r.ContentLength)
	}))
	conn := d.send("POST / HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 8\r\n\r\nan order")
	for _, milliseconds := range []int64{50, 100, 200, 400, 400} {
		pause := receive(t, d.clock.timers)
		equal(t, "milliseconds before the next dial", pause.Milliseconds(), milliseconds)
		d.clock.Step(pause)
	}
	pause := receive(t, d.clock.timers)
	d.dialError.Store(nil)
	d.clock.Step(pause)
	replyOn(t, conn).want(http.StatusOK, "an order")
	equal(t, "requests at the app", calls.Load(), 1)
}

func TestARequestIsNeverSentTwice(t *testing.T) {
	// net/http's client would repeat each of these on a connection that it had used before.
	for _, request := range [][]string{{"GET /"}, {"POST /", "Idempotency-Key: 1", "Content-Length: 0"}} {
		t.Run(request[0], func(t *testing.T) {
			d := sleepingDoor(t)
			var calls atomic.Int32
			d.podIsReady(httpApp(t, func(http.ResponseWriter, *http.Request) {
				if calls.Add(1) > 1 {
					panic(http.ErrAbortHandler)
				}
			}))
			d.ask(request[0], request[1:]...).want(http.StatusOK)
			d.ask(request[0], request[1:]...).want(http.StatusBadGateway, "It has not been sent again.")
			equal(t, "requests at the app", calls.Load(), 2)
			equal(t, "dials", len(d.dials()), 2)

			// On a kept connection, the client sees what it would see without the waker, and decides for itself.
			calls.Store(0)
			kept := d.request(request[0], request[1:]...)
			replyOn(t, kept).want(http.StatusOK)
			d.requestOn(kept, request[0], request[1:]...)
			equal(t, "answer on a kept connection", readAll(t, kept), "")
			equal(t, "requests at the app", calls.Load(), 2)
		})
	}
}

func TestABurstIsAllAnsweredAndReportedOnce(t *testing.T) {
	const burst = 100
	d := sleepingDoor(t)
	var conns []net.Conn
	for range burst {
		conns = append(conns, d.request("GET /"))
	}
	d.awaitHeld(burst)
	equal(t, "held requests", testutil.ToFloat64(d.Metrics.holding), burst)
	equal(t, "reported Service", receive(t, d.reports).Name, d.name)

	d.podIsReady(appSaying(t, "the app"))
	for _, conn := range conns {
		replyOn(t, conn).want(http.StatusOK, "the app")
	}
	equal(t, "further reports", len(d.reports), 0)
	equal(t, "held requests", testutil.ToFloat64(d.Metrics.holding), 0)
	d.wantCounted(held, burst)
}

func TestAHeldRequestIsReportedAgainAndThenRefused(t *testing.T) {
	d := sleepingDoor(t)
	conn := d.request("GET /")
	for waited := time.Duration(0); waited < 2*time.Minute; waited += reportEvery {
		equal(t, "time of the report", receive(t, d.reports).At, evening.Add(waited))
		d.clock.Step(receive(t, d.clock.timers))
	}
	refusal := replyOn(t, conn).want(http.StatusServiceUnavailable, "not ready within 2m")
	equal(t, "Retry-After", refusal.header.Get("Retry-After"), "10")
	d.wantCounted(timedOut, 1)
}

func TestAClientThatLeavesIsNoLongerHeld(t *testing.T) {
	d := sleepingDoor(t)
	conn := d.request("GET /")
	d.awaitHeld(1)
	must(t, conn.Close())
	d.awaitIdle()
	d.wantCounted(abandoned, 1)
}

func TestTheFirstRequestAfterASleepIsReportedAtOnce(t *testing.T) {
	d := sleepingDoor(t)
	d.publish(frontdoor.Info{Workloads: []frontdoor.Workload{{Name: "web", Stage: frontdoor.Ready}}})
	d.ask("OPTIONS /", fromPage)
	receive(t, d.reports)
	d.publish(asleep)
	d.ask("OPTIONS /", fromPage)
	equal(t, "time of the second report", receive(t, d.reports).At, evening)
}

func TestNothingWakesWhatWasPutToSleep(t *testing.T) {
	d := sleepingDoor(t)
	d.publish(frontdoor.Info{AsleepUntil: evening.Add(time.Hour).In(time.FixedZone("", 3600)), Zone: "Europe/Berlin"})
	const until, command = "Mon 2 Mar 2026, 23:00 Europe/Berlin", "kubectl offhours wake --all -n shop"
	for _, header := range []string{"User-Agent: curl/8", "User-Agent: UptimeRobot/2.0", fromBrowser} {
		refusal := d.ask("GET /", header).want(http.StatusServiceUnavailable, "to sleep until", until, command)
		equal(t, "Retry-After", refusal.header.Get("Retry-After"), "3601")
	}
	d.ask("OPTIONS /", fromPage).want(http.StatusOK, `"until":"2026-03-02T23:00:00+01:00"`, command)
	d.ask("GET /?offhours-wake=").want(http.StatusSeeOther)
	equal(t, "answer in another protocol", readAll(t, d.send("\x16\x03\x01")), "")
	d.wantNoReport()

	d.clock.Step(time.Hour)
	d.request("GET /")
	equal(t, "time of the report", receive(t, d.reports).At, evening.Add(time.Hour))
}
