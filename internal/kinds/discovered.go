package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Discovered is what a cluster says of a kind with a scale subresource.
type Discovered struct {
	GVK        schema.GroupVersionKind
	Resource   string
	ShortNames []string
	// The paths are written as in a CRD. They are empty if the CRD could not be read.
	SpecReplicasPath, StatusReplicasPath string
}

// Kind returns the entry for a discovered kind.
func (d Discovered) Kind() *Kind {
	entry := Kind{
		GVK: d.GVK, Resource: d.Resource, ShortNames: d.ShortNames, Role: Workload, Source: Extra,
		Field: pointer("/spec/replicas"), Layout: conventionalLayout,
	}
	entry.FieldIsAssumed = strings.Contains(d.GVK.Group, ".") // The groups without a dot are Kubernetes' own, and have no CRDs.
	if i := slices.IndexFunc(Catalogue, func(k *Kind) bool { return k.GVK.GroupKind() == d.GVK.GroupKind() }); i >= 0 {
		entry.Field, entry.Layout, entry.Updates, entry.FieldIsAssumed = Catalogue[i].Field, Catalogue[i].Layout, Catalogue[i].Updates, false
	}
	if d.SpecReplicasPath != "" {
		entry.Field, entry.FieldIsAssumed = dotted(d.SpecReplicasPath), false
	}
	if d.StatusReplicasPath != "" {
		entry.Layout.Pods = dotted(d.StatusReplicasPath)
	}
	kind := define(entry)
	// OpenKruise has a StatefulSet too. A bare name means the built-in kind, as it does for kubectl.
	kind.Names = slices.DeleteFunc(kind.Names, func(name string) bool { return Named(BuiltInWorkloads, name) != nil })
	return kind
}

func dotted(path string) Path { return strings.Split(strings.TrimPrefix(path, "."), ".") }
