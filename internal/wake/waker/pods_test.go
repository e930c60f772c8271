package waker

import (
	"context"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestEachWakerKeepsToTheSamePodAsOthersComeAndGo(t *testing.T) {
	for range 2 {
		d := sleepingDoor(t)
		a, b, c := d.podSlice(appSaying(t, "Pod a")), d.podSlice(appSaying(t, "Pod b")), d.podSlice(appSaying(t, "Pod c"))
		reaches := func(pod string) {
			t.Helper()
			for _, client := range []string{"198.51.100.1", "198.51.100.2", "198.51.100.3"} {
				d.ask("GET /", "X-Forwarded-For: "+client).want(http.StatusOK, pod)
			}
		}
		d.podsAreReady(c, b)
		reaches("Pod b")
		d.podsAreReady(a, c, b)
		reaches("Pod b")
		d.podsAreReady(a, c)
		reaches("Pod c")
		d.podsAreReady(a, b, c)
		reaches("Pod c")
	}
}

func TestAPodThatCannotBeDialledIsPassedOver(t *testing.T) {
	d := sleepingDoor(t)
	dead := loopback(t)
	d.podsAreReady(d.podSlice(dead), d.podSlice(appSaying(t, "the second Pod")))
	must(t, dead.Close())
	conn := d.request("GET /")
	d.clock.Step(receive(t, d.clock.timers))
	replyOn(t, conn).want(http.StatusOK, "the second Pod")
}

// pass moves the Waker's clock on in small steps, within withDeadlines.
func (d door) pass(length time.Duration) {
	for synctest.Wait(); length > 0; length -= firstRedial {
		d.clock.Step(firstRedial)
		synctest.Wait()
	}
}

// reportedDial returns the last of the dials that have been reported since it was last called.
func (d door) reportedDial() (last frontdoor.Dial) {
	for len(d.reports) > 0 {
		if report := <-d.reports; report.Dial != "" {
			last = report.Dial
		}
	}
	return last
}

func TestAFailedDialIsNamedAndReportedUntilItSucceeds(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		d.failDials(context.DeadlineExceeded)
		d.podIsReady(serveHTTP(t, newPipeListener(t), func(http.ResponseWriter, *http.Request) {}))
		script, browser := d.request("GET /"), d.request("GET /", fromBrowser)
		d.pass(unreachableAfter - firstRedial)
		equal(t, "reported dial before its time", d.reportedDial(), "")
		d.pass(firstRedial)
		equal(t, "reported dial", d.reportedDial(), frontdoor.DialTimedOut)
		const says = "dial to its Pod timed out. A NetworkPolicy"
		refusal := replyOn(t, script).want(http.StatusServiceUnavailable, says, "kubectl offhours status -n shop")
		refusal.wantNone("192.0.2.")
		equal(t, "closes, so that the client finds the Pod itself", refusal.closes, true)
		replyOn(t, browser).want(http.StatusServiceUnavailable, "shop cannot be reached", says).wantNone("192.0.2.")
		d.wantCounted(unreachable, 2)

		d.publish(frontdoor.Info{FailedDial: frontdoor.DialTimedOut})
		d.pass(time.Minute)
		equal(t, "reported dial once the controller knows", d.reportedDial(), "")
		d.dialError.Store(nil)
		d.pass(checkEvery)
		equal(t, "reported dial with no request", d.reportedDial(), frontdoor.DialSucceeded)

		d.publish(frontdoor.Info{})
		d.pass(checkEvery)
		dials := len(d.dials())
		d.pass(time.Minute)
		equal(t, "dials once all is well", len(d.dials()), dials)
		equal(t, "closes", d.ask("GET /").want(http.StatusOK).closes, false)
	})
}

func TestAWakerThatHasSeenNoFailureChecksThoseOfOthers(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		d.publish(frontdoor.Info{FailedDial: frontdoor.DialTimedOut})
		d.podIsReady(serveHTTP(t, newPipeListener(t), func(http.ResponseWriter, *http.Request) {}))
		synctest.Wait()
		equal(t, "reported dial", d.reportedDial(), frontdoor.DialSucceeded)
	})
}

func TestAnAppThatIsReadyBeforeItListensStillGetsItsRequest(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		d.failDials(syscall.ECONNREFUSED)
		d.podIsReady(serveHTTP(t, newPipeListener(t), func(http.ResponseWriter, *http.Request) {}))
		script, browser := d.request("GET /"), d.request("GET /", fromBrowser)
		d.pass(refusingAfter - firstRedial)
		equal(t, "reported dial before its time", d.reportedDial(), "")
		d.pass(time.Minute)
		equal(t, "reported dial", d.reportedDial(), frontdoor.DialRefused)
		replyOn(t, browser).want(http.StatusServiceUnavailable, "its Pod refused the waker")
		d.dialError.Store(nil)
		d.pass(slowestRedial)
		replyOn(t, script).want(http.StatusOK)
	})
}

func TestAPortOnWhichNothingListensIsNoFailedDial(t *testing.T) {
	withDeadlines(t, func(t *testing.T, d door) {
		admin := door{d.fixture, d.name, d.port + 1, "admin"}
		admin.podIsReady(serveHTTP(t, newPipeListener(t), func(http.ResponseWriter, *http.Request) {}))
		unused := d.podSlice(nil)
		unused.Endpoints[0].Addresses[0] = "192.0.2.99"
		d.SliceChanged(unused, true)
		conn := d.request("GET /")
		d.pass(d.Limits.Hold)
		replyOn(t, conn).want(http.StatusServiceUnavailable, "its Pod refused the waker")
		equal(t, "reported dial", d.reportedDial(), "")
	})
}
