// Package kinds describes the Kubernetes kinds that offhours reads and writes. It is data, and does no I/O.
package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind says what one Kubernetes kind is to offhours, and how it sleeps. It is never changed.
type Kind struct {
	GVK schema.GroupVersionKind
	// Resource is the plural. An entry leaves it out if that is the kind's name and an "s".
	Resource   string
	ShortNames []string
	Role       Role
	Source     Source
	// InheritsByDefault puts the kind in the default value of offhours/kinds.
	InheritsByDefault bool

	// Field is the one field that offhours writes.
	Field Path
	// FieldIsAssumed means that the CRD could not be read, and that Field is only where most kinds have their count.
	FieldIsAssumed bool
	// Switch is nil if Field holds a count.
	Switch *Switch
	// Layout is for a workload that is not BuiltIn. The built-in kinds are read through their Go types, which is faster.
	Layout Layout
	// Updates is for a kind whose updates go in steps, all of which pass while it has no pods.
	Updates *Updates

	// Name is as kubectl prints it: "deployment", "rollout.argoproj.io".
	Name string
	// Names has all that people may call it, in lower case.
	Names []string
}

// Role is what a kind is to offhours.
type Role string

// The roles.
const (
	// A Workload sleeps and wakes.
	Workload Role = "workload"
	// An Autoscaler scales a Workload, and is changed along with it.
	Autoscaler Role = "autoscaler"
	// A Namespace passes its annotations on.
	Namespace Role = "namespace"
)

// Source is how a kind comes to be watched.
type Source string

// The sources.
const (
	// BuiltIn kinds are in every cluster.
	BuiltIn Source = "built-in"
	// An AddOn comes with a CRD, and is watched wherever that is installed.
	AddOn Source = "add-on"
	// An Extra kind is watched only if --extra-kinds names it.
	Extra Source = "extra"
)

// Switch is for a kind that is turned off rather than scaled. Everywhere else, on counts as 1 replica and off as 0.
type Switch struct {
	On, Off JSON
	// OnWord and OffWord are what people call the two states.
	OnWord, OffWord string
}

// Word names the state of a Switch that counts as so many replicas.
func (s *Switch) Word(replicas int32) string {
	if replicas == 0 {
		return s.OffWord
	}
	return s.OnWord
}

// JSON is one encoded value.
type JSON string

// Layout is where the objects of a kind have what offhours reads. Any of it may be absent from an object.
type Layout struct {
	Template, Pods Path
	// Ready is the number of ready pods. The first path that an object has is used.
	Ready              []Path
	ObservedGeneration Path
	// VolumeRetention holds "Delete" if scaling down deletes volumes.
	VolumeRetention Path
}

// Updates is where a kind tells of an update. One is in progress while the Wanted revision is not the Stable one.
type Updates struct {
	Wanted, Stable Path
	// Phase holds Failed once the update has failed.
	Phase  Path
	Failed string
}

// Path leads to a field of an object.
type Path []string

// String writes the Path as people do: "spec.replicas".
func (p Path) String() string { return strings.Join(p, ".") }

// pointer reads a JSON pointer. Entries use those because the keys of annotations contain dots.
func pointer(text string) Path {
	parsed, err := jsonpointer.New(text)
	if err != nil {
		panic(err)
	}
	return parsed.DecodedTokens()
}

// define fills in the names of an entry.
func define(k Kind) *Kind {
	singular := strings.ToLower(k.GVK.Kind)
	k.Name, k.Resource = singular, cmp.Or(k.Resource, singular+"s")
	if k.Source == Extra {
		k.Name = schema.GroupResource{Group: k.GVK.Group, Resource: singular}.String()
	}
	k.Names = slices.Clone(k.ShortNames)
	for _, suffix := range []string{"", "." + k.GVK.Group, "." + k.GVK.Version + "." + k.GVK.Group} {
		k.Names = append(k.Names, singular+suffix, k.Resource+suffix)
	}
	return &k
}

// GroupResource is the kind's name in RBAC and in --extra-kinds.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.GVK.Group, Resource: k.Resource}
}

// IsCalled tells whether this is one of the kind's names, in any letter case.
func (k *Kind) IsCalled(name string) bool { return slices.Contains(k.Names, strings.ToLower(name)) }
