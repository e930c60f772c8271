package workload

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
)

// jsonValue is a value in a patch: a number, a boolean, a string, null or a jsonObject.
type jsonValue = any

type jsonObject map[string]jsonValue

func (j jsonObject) set(value jsonValue, path ...string) {
	for _, name := range path[:len(path)-1] {
		if j[name] == nil {
			j[name] = jsonObject{}
		}
		j = j[name].(jsonObject)
	}
	j[path[len(path)-1]] = value
}

func encode(value jsonValue) []byte {
	data, _ := json.Marshal(value) // A jsonValue holds nothing that can fail to encode.
	return data
}

// Write is a patch for one object.
type Write struct {
	Object *Object
	Patch  client.Patch
	// IsOptional means that the Writes after it are to be made even if it is refused.
	IsOptional bool
}

// Writes returns what it takes to give the Group these Values. They are in an order in which the next Decision mends a
// crash after any one of them.
//
// The workload's write comes last, because until it is made the next Decision is the same. An HPA has to be changed
// first in any case, or it would undo our count. Only a pause comes after the workload, because KEDA then scales at
// once, and the count would be gone before it is saved.
func (g Group) Writes(values decide.Values) []Write {
	var before, after []Write
	wakes := g.Object != nil && g.Object.State.Phase != decide.Awake && values.State.Phase == decide.Awake
	for i, o := range g.AutoscalerObjects {
		have, want := o.Autoscaler, values.Autoscalers[i]
		if have.SameValues(want) && !o.HasStrayLabels {
			continue
		}
		write := o.write(have.Value, want.Value, undoLabels(want))
		// A refusal may last, and an HPA's minimum must not keep the workload down.
		write.IsOptional = wakes && want.Kind == decide.HPA
		if want.Kind == decide.KEDA && want.Undo.Purpose == decide.ForSleep {
			after = append(after, write)
		} else {
			before = append(before, write)
		}
	}
	if o := g.Object; o != nil && (!o.Shows(values) || o.HasStrayLabels) {
		before = append(before, o.write(decide.CountOf(o.Replicas), decide.CountOf(values.Replicas), stateLabels(values.State)))
	}
	return slices.Concat(before, after)
}

// Shows tells whether a workload has the count and the State of these Values.
func (o *Object) Shows(values decide.Values) bool {
	return o.Replicas == values.Replicas && o.State == values.State
}

// write carries a value and its undo in one patch, which fails if the object is no longer the one that was read.
func (o *Object) write(have, want decide.Count, labels labelSet) Write {
	patch := jsonObject{}
	patch.set(o.ResourceVersion, "metadata", "resourceVersion")
	patch.set(labels, "metadata", "labels")
	// Writing a value that is already there would take the field's ownership for nothing.
	if have != want {
		patch.set(fieldValue(o.Kind, want), o.Kind.Field...)
	}
	return Write{Object: o, Patch: client.RawPatch(types.MergePatchType, encode(patch))}
}

// fieldValue is what a kind's Field holds for a count.
func fieldValue(kind *kinds.Kind, count decide.Count) jsonValue {
	switch {
	case kind.Switch != nil && count.N == 0:
		return json.RawMessage(kind.Switch.Off)
	case kind.Switch != nil:
		return json.RawMessage(kind.Switch.On)
	case slices.Contains(kind.Field, "annotations"):
		return countLabel(count)
	default:
		return count.N
	}
}

// IsOwnedByUs tells whether offhours owns any of the object's fields. It is false for nil.
func (o *Object) IsOwnedByUs() bool { return o != nil && o.ourEntry != 0 }

// Release returns the patch that gives up our ownership of the object's fields, if we have any. Without it the next
// Helm 4 upgrade or server-side apply of another count fails with a conflict, even days later.
//
// It has to be a write of its own: the API server adds the entry back to a patch that changes a field. Server-side apply
// is no way out, as releasing replicas resets it to 1. Other writes reorder the list, hence the test.
func (o *Object) Release() []Write {
	if !o.IsOwnedByUs() {
		return nil
	}
	data := fmt.Appendf(nil, `[{"op":"test","path":"%[1]s/manager","value":%[2]q},{"op":"remove","path":"%[1]s"}]`,
		fmt.Sprint("/metadata/managedFields/", o.ourEntry-1), Manager)
	return []Write{{Object: o, Patch: client.RawPatch(types.JSONPatchType, data)}}
}
