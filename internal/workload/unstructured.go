package workload

import (
	"cmp"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
)

// readByLayout reads a workload that has no Go type, by the paths in its kind's entry.
func (o *Object) readByLayout(u *unstructured.Unstructured) {
	layout := o.Kind.Layout
	o.Replicas, o.Pods = replicasOf(u, o.Kind), ptr.Deref(numberAt(u, layout.Pods), 0)
	o.LacksField = valueAt(u, o.Kind.Field) == nil
	o.LosesData = textAt(u, layout.VolumeRetention) == "Delete"

	var ready *int32
	for _, path := range layout.Ready {
		ready = cmp.Or(ready, numberAt(u, path))
	}
	observed := numberAt(u, layout.ObservedGeneration)
	// A status that has an observedGeneration and no ready count has merely left out a 0. One with neither cannot say.
	if reportsNoReadiness := ready == nil && observed == nil; reportsNoReadiness {
		ready = &o.Pods
	}
	o.readReadiness(observed == nil || int64(*observed) >= u.GetGeneration(), ptr.Deref(ready, 0))

	o.Rollout = unreadyIf(observed != nil && !o.Ready)
	if o.Kind.Updates != nil {
		o.readUpdate(u, o.Kind.Updates)
	}

	var template corev1.PodTemplateSpec
	if fields, ok := valueAt(u, layout.Template).(map[string]jsonValue); ok {
		// A template that does not convert has unknown requests, which must not keep the workload from being scaled.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template)
	}
	o.readTemplate(&template)
}

func (o *Object) readUpdate(u *unstructured.Unstructured, updates *kinds.Updates) {
	stable := textAt(u, updates.Stable)
	o.NeedsAPod = stable != "" && stable != textAt(u, updates.Wanted)
	if textAt(u, updates.Phase) == updates.Failed {
		o.Rollout = decide.NoRollout
	} else if o.NeedsAPod {
		o.Rollout = decide.RollingOut
	}
}

func replicasOf(u *unstructured.Unstructured, kind *kinds.Kind) int32 {
	if kind.Switch == nil {
		return ptr.Deref(numberAt(u, kind.Field), 1)
	}
	if kinds.JSON(encode(valueAt(u, kind.Field))) == kind.Switch.Off {
		return 0
	}
	return 1
}

// valueAt returns nil for a field that the object lacks, or for which the entry has no path.
func valueAt(u *unstructured.Unstructured, path kinds.Path) jsonValue {
	if len(path) == 0 {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(u.Object, path...)
	return value
}

func textAt(u *unstructured.Unstructured, path kinds.Path) string {
	text, _ := valueAt(u, path).(string)
	return text
}

// numberAt also reads a number in a string, which is how Argo Rollouts writes observedGeneration.
func numberAt(u *unstructured.Unstructured, path kinds.Path) *int32 {
	number, err := strconv.ParseInt(fmt.Sprint(valueAt(u, path)), 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(number))
}
