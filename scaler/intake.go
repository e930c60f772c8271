package scaler

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/kube/fairqueue"
)

// A new leader announces the changes that came within stillNews before it took over. It leaves older ones to the leader
// of that time.
const stillNews = 20 * time.Second

// intake puts workloads on the controller's queue, once this process leads.
type intake struct {
	fleet   *workload.Fleet
	tracker *tracker
	queue   *fairqueue.Queue[job]
	clock   clock.Clock
	// beforeReconciles is given all workloads once, before the first reconcile.
	beforeReconciles func([]decide.Ref)
	// loaded is closed once the first lists are in.
	loaded chan struct{}

	lock sync.Mutex
	// isOpen means that this process leads, and has loaded the cluster.
	isOpen bool
	// early is when workloads changed after the first lists, and before it opened.
	early map[decide.Ref]time.Time
}

func newIntake(fleet *workload.Fleet, tracker *tracker, queue *fairqueue.Queue[job], clk clock.Clock, beforeReconciles func([]decide.Ref)) *intake {
	return &intake{
		fleet: fleet, tracker: tracker, queue: queue, clock: clk, beforeReconciles: beforeReconciles,
		loaded: make(chan struct{}), early: map[decide.Ref]time.Time{},
	}
}

func (in *intake) openOnceLoaded(ctx context.Context) {
	select {
	case <-in.loaded:
		in.open()
	case <-ctx.Done():
	}
}

// open queues every workload.
func (in *intake) open() {
	in.lock.Lock()
	defer in.lock.Unlock()
	refs := in.fleet.Workloads()
	in.beforeReconciles(refs)
	in.takeOver(refs)
	in.isOpen, in.early = true, nil
	in.enqueue(byClock, slices.Concat(refs, in.fleet.Orphans(), in.fleet.Budgets()))
}

// takeOver marks the workloads that were there before this process led, so that they are not announced again.
func (in *intake) takeOver(refs []decide.Ref) {
	for _, ref := range refs {
		if o := in.fleet.Get(ref); o != nil && in.clock.Since(in.early[ref]) > stillNews {
			in.tracker.put(ref, tracked{uid: o.UID, recorded: recordedEvents{byEarlierRun: true}})
		}
	}
}

func (in *intake) enqueue(by origin, refs []decide.Ref) {
	for _, ref := range refs {
		in.queue.AddWith(reconcileOf(ref), reconcilePriorities[by], 0)
	}
}

func (in *intake) add(by origin, refs ...decide.Ref) {
	if len(refs) == 0 {
		return
	}
	in.lock.Lock()
	defer in.lock.Unlock()
	if in.isOpen {
		in.enqueue(by, refs)
		return
	}
	select {
	case <-in.loaded:
		for _, ref := range refs {
			if in.early[ref] = in.clock.Now(); in.fleet.Get(ref) == nil {
				delete(in.early, ref)
			}
		}
	default:
	}
}
