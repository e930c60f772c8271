package scaler

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/kube-offhours/offhours/internal/cluster"
	"github.com/kube-offhours/offhours/internal/decide"
)

const (
	backgroundWorkers = 8
	// yieldFor is how long each worker pauses after a write while scaling writes are queued. The pause has an end so that
	// releases and Events never stop altogether.
	yieldFor = 2 * time.Second
	// autoscalerSettles keeps the count of an autoscaler's target ours for a moment. While the field has an owner, a write
	// to the scale subresource leaves its manager's name, so a rescale that was in flight can be told from a person's.
	autoscalerSettles = 2 * time.Second
	// drainFor is how long a shutdown waits for what is queued.
	drainFor = 5 * time.Second
)

// backgroundWrite is either the release of an object's fields, or an Event.
type backgroundWrite struct {
	release decide.Ref
	event   *pendingEvent
}

// background makes the writes that can wait for the scaling writes. Its queue has no limit, so none is dropped.
type background struct {
	writer          cluster.Writer
	clock           clock.Clock
	log             logr.Logger
	scalingIsQueued func() bool
	// passes is the number that are running, each of which may queue more.
	passes *atomic.Int32

	queue   priorityqueue.PriorityQueue[backgroundWrite]
	working atomic.Int32
}

func newBackgroundQueue() priorityqueue.PriorityQueue[backgroundWrite] {
	return priorityqueue.New("offhours-background", func(o *priorityqueue.Opts[backgroundWrite]) { o.RateLimiter = backOff[backgroundWrite]() })
}

// release queues a release if one is needed. It goes before the Events, because a deploy can fail until it is made.
func (b *background) release(ref decide.Ref, priority priority, delay time.Duration) {
	if b.writer.Fleet.Get(ref).IsOwnedByUs() {
		b.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority) + 1), After: delay}, backgroundWrite{release: ref})
	}
}

func (b *background) send(event *pendingEvent) {
	b.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(event.priority))}, backgroundWrite{event: event})
}

// Start works until ctx ends, and then a little longer if there is more to do.
func (b *background) Start(ctx context.Context) error {
	workCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	for range backgroundWorkers {
		workers.Go(func() {
			for b.next(workCtx) {
				b.waitWhile(b.scalingIsQueued, yieldFor)
			}
		})
	}
	<-ctx.Done()
	b.waitWhile(func() bool { return b.passes.Load() > 0 || b.queue.Len() > 0 || b.working.Load() > 0 }, drainFor)
	cancel()
	b.queue.ShutDown()
	workers.Wait()
	return nil
}

func (b *background) waitWhile(condition func() bool, atMost time.Duration) {
	const step = 20 * time.Millisecond
	for waited := time.Duration(0); waited < atMost && condition(); waited += step {
		<-b.clock.After(step)
	}
}

// next makes one write, and returns false once the queue is shut down.
func (b *background) next(ctx context.Context) bool {
	write, priority, shutDown := b.queue.GetWithPriority()
	if shutDown {
		return false
	}
	b.working.Add(1)
	defer b.working.Add(-1)
	defer b.queue.Done(write)

	var err error
	if write.event != nil {
		err = b.sendNow(ctx, write.event)
	} else {
		err = b.writer.Release(ctx, write.release)
	}
	if err == nil {
		b.queue.Forget(write)
		return true
	}
	// A release often loses a race or two against status updates, which is not worth a line in the log.
	const worthTelling = 5
	if b.queue.NumRequeues(write) == worthTelling {
		b.log.Error(err, "A background write keeps failing; it is retried")
	}
	b.queue.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: &priority}, write)
	return true
}

func (b *background) sendNow(ctx context.Context, event *pendingEvent) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.RequestTimeout)
	defer cancel()
	err := b.writer.Client.Create(ctx, event.event())
	hasComeBack := event.isStanding && !event.mayBeTold
	switch {
	case apierrors.IsAlreadyExists(err) && hasComeBack:
		// The same problem was told before, ended, and is now back. It gets an Event under a new name.
		event.isStanding = false
		return b.sendNow(ctx, event)
	case apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err):
		b.log.V(1).Info("An Event was refused", "cause", err.Error())
		return nil
	}
	return err
}
