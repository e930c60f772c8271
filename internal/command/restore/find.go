package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/command/inspect"
	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/view"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// Found is what there may be to restore.
type Found struct {
	// Groups has the objects to restore in order. A workload comes after its autoscalers, which would undo its count.
	Groups [][]*workload.Object
	// Failed has the errors of the built-in kinds. Skipped has those of the others, which offhours may never have touched.
	Failed, Skipped []error
	// Denied names the optional kinds that the caller may not list. That is no failure: the Job of `helm uninstall` has
	// rights only on the kinds that the controller was given.
	Denied []string

	fleet *workload.Fleet
	// discoveryErr is the one in Skipped by which some kinds may be unknown, or nil.
	discoveryErr error
	// slices lead to the waker. They are removed only when everything is restored, as a Service is not one workload's.
	slices []discoveryv1.EndpointSlice
}

// Find lists every kind that may be asleep, as the controller's settings may be gone.
func Find(ctx context.Context, scope inspect.Scope) (Found, error) {
	found := Found{fleet: workload.NewFleet(workload.Config{})}
	others, strangers, err := scope.API.OtherKinds(ctx)
	watched, problems := scope.API.FindKinds(ctx, nil)
	if err = errors.Join(append(problems, err)...); err != nil {
		found.Skipped, found.discoveryErr = append(found.Skipped, err), err
	}
	// It reads the whole namespace, however few workloads are asked for, because autoscalers and budgets link objects.
	lists := scope.List(ctx, slices.Concat(watched, others), "")
	for _, list := range lists {
		switch {
		case list.Err == nil:
			found.fleet.Replace(list.Kind, scope.Namespace, list.Objects)
		case apierrors.IsForbidden(list.Err) && list.Kind.Availability != kinds.BuiltIn:
			found.Denied = append(found.Denied, list.Kind.GroupResource().String())
		default:
			found.Failed = append(found.Failed, list.Err)
		}
	}

	lists = append(lists, found.fillWithStrangers(ctx, scope, strangers)...)

	refs, err := found.pick(ctx, scope, lists)
	for _, ref := range refs {
		found.Groups = append(found.Groups, found.fleet.Gather(ref).Objects())
	}
	wantsAll := scope.Selector == "" && len(scope.Names) == 0
	found.addBudgets(wantsAll)
	if wantsAll {
		for _, o := range found.fleet.AutoscalersWithoutTarget() {
			found.Groups = append(found.Groups, []*workload.Object{o})
		}
		found.addSlices(ctx, scope)
	}
	return found, err
}

// fillWithStrangers looks for sleeping objects among the kinds that only a user's own entry can have put to sleep. A cluster
// has hundreds of those, and that most may not be listed is not worth telling.
func (f *Found) fillWithStrangers(ctx context.Context, scope inspect.Scope, strangers []*kinds.Kind) (lists []inspect.List) {
	for _, list := range scope.List(ctx, strangers, workload.SaysHowItSleeps) {
		if list.Err != nil && !apierrors.IsForbidden(list.Err) {
			f.Skipped = append(f.Skipped, list.Err)
		}
		if len(list.Objects) > 0 {
			f.fleet.Replace(list.Kind, scope.Namespace, list.Objects)
			lists = append(lists, list)
		}
	}
	return lists
}

// pick returns the workloads of some lists that the Scope's Selector and Names ask for.
func (f *Found) pick(ctx context.Context, scope inspect.Scope, lists []inspect.List) ([]decide.Ref, error) {
	matches := sets.New[decide.Ref]()
	for _, list := range lists {
		if err := scope.BlameName(list.Kind, list.Err); err != nil {
			return nil, err
		}
		if list.Err == nil && scope.Selector != "" && list.Kind.Role == kinds.Workload {
			if list.Objects, list.Err = scope.API.All(ctx, list.Kind, scope.Namespace, scope.Selector); list.Err != nil {
				return nil, list.Err
			}
		}
		for _, o := range list.Objects {
			matches.Insert(o.Ref)
		}
	}
	return view.Pick(f.fleet, scope.Namespace, scope.Names, matches.Has)
}

// addSlices adds the EndpointSlices that lead to the waker. Without the waker, nobody has granted the right to list them, and
// there are none.
func (f *Found) addSlices(ctx context.Context, scope inspect.Scope) {
	var list discoveryv1.EndpointSliceList
	err := scope.API.List(ctx, &list, client.InNamespace(scope.Namespace), client.MatchingLabels(frontdoor.OurLabels))
	if err != nil && !apierrors.IsForbidden(err) {
		f.Failed = append(f.Failed, fmt.Errorf("listing EndpointSlices: %w", err))
	}
	f.slices = slices.DeleteFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
		return !frontdoor.IsOurs(&slice) && !frontdoor.IsCopy(&slice)
	})
}

// addBudgets adds all PodDisruptionBudgets, or those that cover a workload of the Groups.
func (f *Found) addBudgets(wantsAll bool) {
	covering := sets.New[decide.Ref]()
	for _, o := range slices.Concat(f.Groups...) {
		covering.Insert(f.fleet.BudgetsOver(o)...)
	}
	for _, ref := range f.fleet.Budgets() {
		if wantsAll || covering.Has(ref) {
			f.Groups = append(f.Groups, []*workload.Object{f.fleet.Get(ref)})
		}
	}
}
