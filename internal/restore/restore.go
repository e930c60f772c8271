// Package restore undoes all that offhours has done, from the labels alone and without a controller.
package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/cluster"
	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/workload"
)

const workers = 8

// tries outlasts the burst of status writes that follows a change of the count.
var tries = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.5, Jitter: 1, Steps: 12}

var errCountUnknown = errors.New("its label offhours/restore-replicas is missing or unreadable, and offhours does not guess; " +
	"set that label to the right count, and restore again")

// Outcome is what became, or would become, of one object.
type Outcome struct {
	Ref decide.Ref
	// Change is such as "0 → 3 replicas". It is empty if there was none.
	Change string
	Err    error
}

// Preview returns the changes that Restore would make.
func (f Found) Preview() (outcomes []Outcome) {
	for _, o := range slices.Concat(f.Groups...) {
		_, outcome := undo(o)
		outcomes = append(outcomes, outcome)
	}
	return worthTelling(outcomes)
}

// Restore goes on past an object that fails, as each carries its own undo.
func (f Found) Restore(ctx context.Context, api *cluster.Client) []Outcome {
	writer := cluster.Writer{Client: api, Fleet: f.fleet, Tries: tries}
	outcomes := make([][]Outcome, len(f.Groups))
	var pool errgroup.Group
	pool.SetLimit(workers)
	for i, group := range f.Groups {
		pool.Go(func() error {
			for _, o := range group {
				outcomes[i] = append(outcomes[i], restore(ctx, writer, o.Ref))
			}
			return nil
		})
	}
	_ = pool.Wait() // The errors are in the outcomes.
	return worthTelling(slices.Concat(outcomes...))
}

func worthTelling(outcomes []Outcome) []Outcome {
	return slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Change == "" && o.Err == nil })
}

func restore(ctx context.Context, writer cluster.Writer, ref decide.Ref) (outcome Outcome) {
	err := writer.Commit(ctx, func() (writes []workload.Write) {
		writes, outcome = undo(writer.Fleet.Get(ref))
		return writes
	})
	if failure, ok := errors.AsType[*cluster.WriteError](err); ok {
		return Outcome{Ref: ref, Err: client.IgnoreNotFound(failure.Cause)}
	}
	// The release is also due where a controller died between its write and its own release.
	if err := writer.Release(ctx, ref); err != nil {
		outcome.Err = fmt.Errorf("offhours still owns its fields: %w", err)
	}
	return outcome
}

// undo returns the write that restores an object, if it needs one.
func undo(o *workload.Object) (writes []workload.Write, outcome Outcome) {
	var have, want decide.Count
	switch outcome.Ref = o.Ref; {
	case o.Autoscaler != nil:
		values := decide.Restore(decide.Input{Autoscalers: []decide.Autoscaler{o.Autoscaler.Autoscaler}})
		writes = workload.Group{AutoscalerObjects: []*workload.Object{o}}.Writes(values)
		have, want = o.Autoscaler.Value, values.Autoscalers[0].Value
	case o.State.Phase != decide.Awake && !o.State.Restore.Known:
		outcome.Err = errCountUnknown
	case o.Kind.Role == kinds.Workload:
		values := decide.Restore(decide.Input{Workload: o.Workload})
		writes = workload.Group{Object: o}.Writes(values)
		have, want = decide.CountOf(o.Replicas), decide.CountOf(values.Replicas)
	}
	if len(writes) > 0 {
		outcome.Change = describe(o, have, want)
	}
	return writes, outcome
}

func describe(o *workload.Object, have, want decide.Count) string {
	switch {
	case have == want:
		return "labels removed"
	case o.Kind.Switch != nil || !want.Known:
		return "resumed"
	case o.Kind == kinds.HPAs:
		return fmt.Sprintf("minReplicas %d → %d", have.N, want.N)
	case o.Kind == kinds.ScaledObjects:
		return fmt.Sprintf("paused at %d, as it was before", want.N)
	default:
		return fmt.Sprintf("%d → %d replicas", have.N, want.N)
	}
}
