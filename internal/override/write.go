package override

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/cluster"
	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/overview"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/workload"
)

const (
	// fieldManager is not the controller's, which gives up all that it owns.
	fieldManager = "kubectl-offhours"
	workers      = 8
)

// Result is what a Request has done so far.
type Result struct {
	Request
	// Edits is those that were written.
	Edits []Edit
	// Targets is the workloads that it is meant for, and Unreached those that --all would be but for their kind or owner.
	Targets, Unreached []decide.Ref
	Notes              []string

	scope overview.Scope
}

// Write writes the overrides. With an error it still returns what it has written.
func Write(ctx context.Context, scope overview.Scope, request Request) (*Result, error) {
	result := &Result{Request: request, scope: scope}
	s, err := scope.Load(ctx)
	if err != nil {
		return result, err
	}
	result.Notes = s.Notes
	if request.All {
		return result, result.writeOnNamespace(ctx, s)
	}
	if result.Targets = s.Workloads; len(s.Workloads) == 0 {
		return result, fmt.Errorf("no workload in namespace %s matches the selector", scope.Namespace)
	}
	return result, result.writeOnEach(ctx, s, request, s.Workloads)
}

func (r *Result) writeOnNamespace(ctx context.Context, s *overview.Snapshot) error {
	namespace := s.Fleet.Get(workload.NamespaceRef(r.scope.Namespace))
	for _, ref := range s.Workloads {
		if r.Action == Resume || inheritsOverrides(s, s.Fleet.Get(ref)) {
			r.Targets = append(r.Targets, ref)
		} else {
			r.Unreached = append(r.Unreached, ref)
		}
	}
	edit, err := r.edit(s, namespace, r.Targets...)
	if err != nil {
		return err
	}
	// The Namespace comes first, so that no workload is without an override in between.
	err = r.write(ctx, []Edit{edit})
	switch {
	case apierrors.IsForbidden(err) && r.Action != Resume:
		r.Notes = append(r.Notes, "you may not annotate the Namespace, so its workloads are annotated instead")
		return r.writeInsteadOfNamespace(ctx, s, edit.Until)
	case err != nil && r.Action != Resume:
		return err
	}
	return errors.Join(err, r.writeOnEach(ctx, s, Request{Action: Resume}, s.Workloads))
}

// writeInsteadOfNamespace also wakes what is asleep by a Namespace's offhours/kinds that the caller cannot read.
func (r *Result) writeInsteadOfNamespace(ctx context.Context, s *overview.Snapshot, until time.Time) error {
	r.Unreached = slices.DeleteFunc(r.Unreached, func(ref decide.Ref) bool {
		wakes := r.Action == Wake && s.Fleet.Get(ref).State.Phase == decide.Asleep
		if wakes {
			r.Targets = append(r.Targets, ref)
		}
		return wakes
	})
	refs := slices.DeleteFunc(slices.Clone(r.Targets), func(ref decide.Ref) bool { return s.Fleet.Gather(ref).Policy.Excluded })
	return r.writeOnEach(ctx, s, Request{Action: r.Action, Until: until}, refs)
}

// writeOnEach writes nothing unless it can tell when every override is to end.
func (r *Result) writeOnEach(ctx context.Context, s *overview.Snapshot, request Request, refs []decide.Ref) error {
	edits := make([]Edit, len(refs))
	for i, ref := range refs {
		var err error
		if edits[i], err = request.edit(s, s.Fleet.Get(ref), ref); err != nil {
			return err
		}
	}
	return r.write(ctx, edits)
}

// write goes on past a failure.
func (r *Result) write(ctx context.Context, edits []Edit) error {
	edits = slices.DeleteFunc(edits, Edit.changesNothing)
	errs := make([]error, len(edits))
	var pool errgroup.Group
	pool.SetLimit(workers)
	for i, edit := range edits {
		pool.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, cluster.RequestTimeout)
			defer cancel()
			object := workload.Blank(edit.Object.Kind, edit.Object.Ref)
			errs[i] = r.scope.API.Patch(ctx, object, edit.patch(r.Action), client.FieldOwner(fieldManager))
			return nil
		})
	}
	_ = pool.Wait() // the errors are in errs
	for i, edit := range edits {
		if errs[i] == nil {
			r.Edits = append(r.Edits, edit)
		} else {
			errs[i] = fmt.Errorf("cannot annotate %s: %w", edit.Object.Ref, errs[i])
		}
	}
	return errors.Join(errs...)
}

func (e Edit) changesNothing() bool {
	_, awake := e.Object.Annotations[policy.AwakeUntil]
	_, asleep := e.Object.Annotations[policy.AsleepUntil]
	return e.Until.IsZero() && !awake && !asleep
}

func (e Edit) patch(action Action) client.Patch {
	annotations := map[policy.Key]*string{policy.AwakeUntil: nil, policy.AsleepUntil: nil}
	if key := policy.AwakeUntil; !e.Until.IsZero() {
		if action == Sleep {
			key = policy.AsleepUntil
		}
		annotations[key] = new(e.Until.Format(time.RFC3339))
	}
	data, _ := json.Marshal(annotations) // it holds nothing that can fail
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, data))
}
