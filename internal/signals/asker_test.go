package signals

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/utils/clock"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/prom"
)

// world is an Asker in the fake time of a synctest bubble. Its signal builds is above 0 for dev, and its signal slow hangs.
type world struct {
	*Asker
	lock    sync.Mutex
	queries map[string]int
	told    map[decide.Ref]int
}

func newWorld(t *testing.T) *world {
	w := &world{queries: map[string]int{}, told: map[decide.Ref]int{}}
	w.Asker = New(Options{
		Queries: map[string]string{"builds": "builds", "slow": "slow"}, Query: w.query, Changed: w.tell, Clock: clock.RealClock{}, Log: logr.Discard(),
	})
	go func() {
		if err := w.Start(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	return w
}

func (w *world) query(ctx context.Context, query string) (prom.Answer, error) {
	w.lock.Lock()
	w.queries[query]++
	w.lock.Unlock()
	if query == "slow" {
		<-ctx.Done()
		return prom.Answer{}, ctx.Err()
	}
	return vector(sample("namespace", "dev", 1)), nil
}

func (w *world) tell(refs []decide.Ref) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, ref := range refs {
		w.told[ref]++
	}
}

// after lets fake time pass, and returns the number of queries so far.
func (w *world) after(d time.Duration) string {
	time.Sleep(d)
	synctest.Wait()
	w.lock.Lock()
	defer w.lock.Unlock()
	return fmt.Sprint(w.queries)
}

var builds = []string{"builds"}

func inDev(name string) decide.Ref {
	return decide.Ref{Kind: "deployment", Namespace: "dev", Name: name}
}

func TestOneQueryServesAllThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		if got := w.after(time.Hour); got != "map[]" {
			t.Fatalf("while nothing waits, the queries are %s", got)
		}
		for i := range 100 {
			ref := inDev(fmt.Sprint(i))
			w.Set(ref, builds)
			got := w.after(time.Millisecond)
			if readings := w.Signals(ref, builds).Readings; got != "map[builds:1]" || w.told[ref] != 1 || len(readings) != 1 || !readings[0].IsInUse {
				t.Fatalf("workload %d is told %d times of %v, after the queries %s", i, w.told[ref], readings, got)
			}
		}
		if readings := w.Signals(inDev("by-day"), builds).Readings; len(readings) > 0 {
			t.Errorf("one that does not wait has %v", readings)
		}
		if got := w.after(decide.SignalInterval); got != "map[builds:2]" {
			t.Errorf("after the interval, the queries are %s", got)
		}
		for i := range 100 {
			w.Set(inDev(fmt.Sprint(i)), nil)
		}
		if got := w.after(time.Hour); got != "map[builds:2]" {
			t.Errorf("once nothing waits, the queries are %s", got)
		}
		w.Set(inDev("late"), builds)
		if got := w.after(0); got != "map[builds:3]" || testutil.ToFloat64(w.failures.WithLabelValues("builds")) != 0 {
			t.Errorf("for the next sleep, the queries are %s, or one has failed", got)
		}
	})
}

func TestASlowSignalDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, both := newWorld(t), []string{"builds", "slow"}
		w.Set(inDev("web"), both)
		w.after(0)
		if readings := w.Signals(inDev("web"), both).Readings; len(readings) != 1 || readings[0].Signal != "builds" {
			t.Errorf("at once, the Readings are %v", readings)
		}
		w.after(decide.SignalTimeout)
		if readings := w.Signals(inDev("web"), both).Readings; len(readings) != 2 || readings[1].Silence != decide.TimedOut {
			t.Errorf("after the timeout, the Readings are %v", readings)
		}
		if got := testutil.ToFloat64(w.failures.WithLabelValues("slow")); got != 1 {
			t.Errorf("%v failures are counted, want 1", got)
		}
	})
}
