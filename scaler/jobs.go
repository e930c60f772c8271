package scaler

import (
	"context"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/fairqueue"
)

// job is one item of the controller's queue.
type job struct {
	task task
	ref  decide.Ref
	// event is set for toTell.
	event *pendingEvent
}

type task uint8

const (
	toDecide task = iota
	toRelease
	toTell
)

// origin is what brought a job about. A person waits for what they have just done, so that goes ahead of a fleet that is
// all due at once.
type origin uint8

const (
	byClock origin = iota
	byPerson
)

// The order of the queue, from last to first. Releases go before Events, because a deploy can fail until they are made.
const (
	eventByClock fairqueue.Priority = iota
	releaseByClock
	eventByPerson
	passByClock
	releaseByPerson
	passByPerson
)

var priorities = map[task]map[origin]fairqueue.Priority{
	toDecide:  {byClock: passByClock, byPerson: passByPerson},
	toRelease: {byClock: releaseByClock, byPerson: releaseByPerson},
	toTell:    {byClock: eventByClock, byPerson: eventByPerson},
}

func newQueue(workers int) *fairqueue.Queue[job] {
	return fairqueue.New(fairqueue.Options[job]{
		Name: controllerName, Workers: workers, Retries: backOff(), NamespaceOf: func(j job) string { return j.ref.Namespace },
	})
}

// Reconcile does one job.
func (r *reconciler) Reconcile(ctx context.Context, j job) (reconcile.Result, error) {
	if j.task == toDecide {
		return reconcile.Result{}, r.givePass(ctx, j.ref)
	}
	r.followUps.make(ctx, j)
	return reconcile.Result{}, nil
}

// logForJob is the logger with which controller-runtime tells of a failed job, and only a pass can fail.
func (r *reconciler) logForJob(j *job) logr.Logger {
	switch {
	case j == nil:
		return r.log
	case j.task == toDecide:
		return r.logFor(j.ref)
	default:
		return logr.Discard()
	}
}
