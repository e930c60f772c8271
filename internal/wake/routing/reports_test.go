package routing

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func (w world) report(at time.Time) *coordinationv1.Lease {
	lease := frontdoor.NewLease(w.Feed.Home, frontdoor.Report{Name: webDoor, At: at})
	must(w.t, w.Feed.API.Create(w.t.Context(), lease))
	w.leaseChanged(lease, true)
	return lease
}

func TestAReportLastsUntilItIsActedOn(t *testing.T) {
	for name, test := range map[string]struct {
		member                   Member
		after                    time.Duration
		keepsLease, keepsRequest bool
	}{
		"the write has failed":        {Member{Stage: frontdoor.Stuck}, 0, true, true},
		"the write goes on failing":   {Member{Stage: frontdoor.Stuck}, leaseLingers, false, true},
		"an earlier one was answered": {Member{Stage: frontdoor.Asleep, Answered: night.Add(-time.Second)}, 0, true, true},
		"it keeps the workload awake": {Member{Stage: frontdoor.Starting, Answered: night, IsByRequest: true}, 0, false, true},
		"someone has ended the use":   {Member{Stage: frontdoor.Off, Answered: night}, 0, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			lease := w.report(night)
			w.reconcile(test.member)
			w.clock.Step(test.after)
			w.sync()
			if got := w.exists(lease); got != test.keepsLease {
				t.Errorf("the Lease exists: %t", got)
			}
			// A later reconcile that was given no request has answered none.
			test.member.Answered = time.Time{}
			w.reconcile(test.member)
			if got := w.known().Request; (got != nil) != test.keepsRequest {
				t.Errorf("the request is %v", got)
			}
		})
	}
}

func TestAReportIsNeverFromTheFuture(t *testing.T) {
	w := newWorld(t)
	w.report(night.Add(time.Hour))
	if got := w.known().Request; got == nil || !got.At.Equal(night) {
		t.Errorf("the request is %v", got)
	}
}

func (w world) reportDial(dial frontdoor.Dial) {
	w.t.Helper()
	lease := frontdoor.NewLease(w.Feed.Home, frontdoor.Report{Name: webDoor, Dial: dial})
	must(w.t, w.Feed.API.Create(w.t.Context(), lease))
	w.leaseChanged(lease, true)
	if w.settle(); w.exists(lease) || w.known().Request != nil {
		w.t.Errorf("the report of a dial is left, or counts as the request %v", w.known().Request)
	}
}

func TestAWakerThatCannotReachThePodsLeavesWhileTheyAreReady(t *testing.T) {
	w := newWorld(t)
	w.sleep()
	w.setPods("192.0.2.7")
	w.reportDial(frontdoor.DialTimedOut)
	w.mustLeadNowhere()
	if known := w.known(); len(known.Hazards) != 1 || len(known.Problems) > 0 || known.AwaitsWaker {
		t.Errorf("its member knows %+v", known)
	}

	w.setPods()
	w.sync()
	w.mustLeadTo("192.0.2.1")

	// Within its hours, and after a restart, the slice still says so.
	restarted := newWorld(t)
	restarted.Feed.API = w.Feed.API
	w = restarted
	w.sliceChanged(w.storedSlice(), true)
	w.setPods("192.0.2.7")
	w.reconcile(Member{Stage: frontdoor.Ready})
	w.settle()
	w.mustLeadNowhere()

	w.reconcile(Member{Stage: frontdoor.Ready, Listens: true})
	w.reportDial(frontdoor.DialSucceeded)
	w.mustLeadTo("192.0.2.1")
	if hazards := w.known().Hazards; len(hazards) > 0 {
		t.Errorf("once it is mended, the hazards are %q", hazards)
	}
}

func TestWakersThatDisagreeDoNotComeAndGo(t *testing.T) {
	w := newWorld(t)
	w.sleep()
	w.setPods("192.0.2.7")
	for range 2 {
		w.reportDial(frontdoor.DialTimedOut)
		w.reportDial(frontdoor.DialSucceeded)
	}
	w.mustLeadNowhere()
	w.clock.Step(relapseLasts)
	w.reportDial(frontdoor.DialSucceeded)
	w.mustLeadTo("192.0.2.1")
}
