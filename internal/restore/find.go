package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/overview"
	"github.com/kube-offhours/offhours/internal/workload"
)

// Found is what there may be to restore.
type Found struct {
	// Groups has the objects to restore in order. A workload comes after its autoscalers, which would undo its count.
	Groups [][]*workload.Object
	// Failed has the errors of the built-in kinds. Skipped has those of the others, which offhours may never have
	// touched: the Job of `helm uninstall` may not list them, and must still succeed.
	Failed, Skipped []error

	fleet *workload.Fleet
	// slices lead to the waker. They are removed only when everything is restored, as a Service is not one workload's.
	slices []discoveryv1.EndpointSlice
}

// Find lists every scalable kind, as the controller's settings may be gone.
func Find(ctx context.Context, scope overview.Scope) (Found, error) {
	found := Found{fleet: workload.NewFleet(workload.Config{})}
	others, err := scope.API.OtherScalableKinds(ctx)
	watched, problems := scope.API.FindKinds(ctx, nil)
	if err = errors.Join(append(problems, err)...); err != nil {
		found.Skipped = append(found.Skipped, err)
	}
	lists := scope.Fill(ctx, found.fleet, slices.Concat(watched, others))
	for _, list := range lists {
		if apierrors.IsForbidden(list.Err) && list.Kind.Source != kinds.BuiltIn {
			found.Skipped = append(found.Skipped, errors.New("you may not list "+list.Kind.GroupResource().String()))
		} else if list.Err != nil {
			found.Failed = append(found.Failed, list.Err)
		}
	}

	refs, err := scope.Select(ctx, found.fleet, lists)
	for _, ref := range refs {
		found.Groups = append(found.Groups, found.fleet.Gather(ref).Objects())
	}
	if wantsAll := scope.Selector == "" && len(scope.Names) == 0; wantsAll {
		for _, o := range found.fleet.AutoscalersWithoutTarget() {
			found.Groups = append(found.Groups, []*workload.Object{o})
		}
		// Without the waker, nobody has granted the right to list these, and there are none.
		var listErr error
		if found.slices, listErr = scope.OurSlices(ctx); listErr != nil && !apierrors.IsForbidden(listErr) {
			found.Failed = append(found.Failed, fmt.Errorf("listing EndpointSlices: %w", listErr))
		}
	}
	return found, err
}
