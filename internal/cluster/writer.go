package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/workload"
)

// Writer makes writes that rest on what a Fleet holds, and keeps the Fleet up to date with the replies.
type Writer struct {
	Client *Client
	Fleet  *workload.Fleet
	// Tries says how often a write that lost a race is planned again, and how long to pause in between.
	Tries wait.Backoff
	// Changed, if it is set, is told of the workloads that a reply shows to have changed.
	Changed func([]decide.Ref)
}

// Commit makes the writes that plan returns. If one loses a race against another writer, Commit fetches that object
// into the Fleet and asks plan again.
func (w Writer) Commit(ctx context.Context, plan func() []workload.Write) error {
	return retry.OnError(w.Tries, IsLostRace, func() error {
		var refusal error
		for _, write := range plan() {
			err := w.send(ctx, write)
			if write.IsOptional && isRefusal(err) {
				refusal = err
			} else if err != nil {
				return err
			}
		}
		return refusal
	})
}

// Release gives up our ownership of an object's fields, if we have any.
func (w Writer) Release(ctx context.Context, ref decide.Ref) error {
	return client.IgnoreNotFound(w.Commit(ctx, func() []workload.Write { return w.Fleet.Get(ref).Release() }))
}

func (w Writer) send(ctx context.Context, write workload.Write) error {
	current, err := w.Client.patch(ctx, write)
	if IsLostRace(err) {
		current, _ = w.Client.Fetch(ctx, write.Object.Kind, write.Object.Ref) // If this fails, the next try loses again.
	}
	if current == nil {
		return err
	}
	if changed := w.Fleet.Refresh(current); w.Changed != nil {
		w.Changed(changed)
	}
	return err
}

// patch returns the object as it is afterwards.
func (c *Client) patch(ctx context.Context, write workload.Write) (*workload.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	object := workload.Blank(write.Object.Kind, write.Object.Ref)
	err := c.Patch(ctx, object, write.Patch, client.FieldOwner(workload.Manager))
	if err == nil {
		return workload.Read(write.Object.Kind, object), nil
	}
	// The API server answers a stale resourceVersion with a conflict, but the failed test of a JSON patch as invalid.
	testFailed := write.Patch.Type() == types.JSONPatchType && apierrors.IsInvalid(err)
	return nil, &WriteError{Ref: write.Object.Ref, Cause: err, lostRace: testFailed || apierrors.IsConflict(err)}
}

// WriteError is a write that failed.
type WriteError struct {
	Ref      decide.Ref
	Cause    error
	lostRace bool
}

func (e *WriteError) Error() string { return fmt.Sprintf("patching %s: %v", e.Ref, e.Cause) }
func (e *WriteError) Unwrap() error { return e.Cause }

// IsLostRace tells whether a write failed because the object was no longer the one that was read.
func IsLostRace(err error) bool {
	failure, ok := errors.AsType[*WriteError](err)
	return ok && failure.lostRace
}

// isRefusal tells a denial by RBAC, validation or admission from a fault that a retry will mend. A webhook that is down
// counts as a denial, because it may stay down.
func isRefusal(err error) bool {
	webhookIsDown := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
	isDenied := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	return isDenied || webhookIsDown
}
