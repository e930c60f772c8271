package scaler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/workload"
)

// priority is the order in the queues. A person waits for what they have just done, so that goes ahead of a fleet that is
// all due at once.
type priority int

const (
	byClock  priority = 0
	byPerson priority = 10
)

// priorityOf is for the release and the Events that follow a Decision.
func priorityOf(d decide.Decision) priority {
	if d.Memory.FiredAt().IsZero() {
		return byPerson
	}
	return byClock
}

// A new leader announces the changes that came within stillNews before it took over. It leaves older ones to the leader
// of that time.
const stillNews = 20 * time.Second

// intake puts workloads on the controller's queue, which exists only on the leader.
type intake struct {
	fleet   *workload.Fleet
	records *records
	clock   clock.Clock
	// beforePasses is given all workloads once, before the first pass.
	beforePasses func([]decide.Ref)
	// loaded is closed once the first lists are in.
	loaded chan struct{}

	lock  sync.Mutex
	queue priorityqueue.PriorityQueue[decide.Ref]
	// early is when workloads changed after the first lists, while there was no queue.
	early map[decide.Ref]time.Time
}

func newIntake(fleet *workload.Fleet, records *records, clk clock.Clock, beforePasses func([]decide.Ref)) *intake {
	return &intake{
		fleet: fleet, records: records, clock: clk, beforePasses: beforePasses,
		loaded: make(chan struct{}), early: map[decide.Ref]time.Time{},
	}
}

// start is the controller's source.
func (in *intake) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[decide.Ref]) error {
	prioritised, ok := queue.(priorityqueue.PriorityQueue[decide.Ref])
	if !ok {
		return errors.New("the controller has no priority queue")
	}
	go func() {
		select {
		case <-in.loaded:
			in.open(prioritised)
		case <-ctx.Done():
		}
	}()
	return nil
}

// open queues every workload. Those that were there before this process led are not announced.
func (in *intake) open(queue priorityqueue.PriorityQueue[decide.Ref]) {
	in.lock.Lock()
	defer in.lock.Unlock()
	refs := in.fleet.Workloads()
	in.beforePasses(refs)
	for _, ref := range refs {
		if o := in.fleet.Get(ref); o != nil && in.clock.Since(in.early[ref]) > stillNews {
			in.records.put(ref, record{uid: o.UID, told: told{byEarlierRun: true}})
		}
	}
	in.queue, in.early = queue, nil
	queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(byClock))}, slices.Concat(refs, in.fleet.Orphans(), in.fleet.Budgets())...)
}

func (in *intake) add(priority priority, refs ...decide.Ref) {
	if len(refs) == 0 {
		return
	}
	in.lock.Lock()
	defer in.lock.Unlock()
	if in.queue != nil {
		in.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority))}, refs...)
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

func (in *intake) queued() int {
	in.lock.Lock()
	defer in.lock.Unlock()
	if in.queue == nil {
		return 0
	}
	return in.queue.Len()
}
