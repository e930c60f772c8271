package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
)

// deployers are the kinds that make workloads, and hand none of their own annotations to them.
var deployers = []string{"HelmRelease", "Kustomization", "Application", "ApplicationSet"}

// An annotation is a key with its value.
type annotation struct {
	key   policy.Key
	value string
}

// annotationsInUse returns those that stand on a workload or a Namespace.
func (s *Set) annotationsInUse() map[annotation]bool {
	inUse := map[annotation]bool{}
	for _, d := range s.documents {
		if len(d.annotations) > 0 && d.takesAnnotations() {
			for key, value := range d.annotations {
				inUse[annotation{key, value}] = true
			}
		}
	}
	return inUse
}

// takesAnnotations reports whether offhours may read the object's annotations. That holds for any custom kind that is not
// known to be something else, as the controller's settings may name it.
func (d *document) takesAnnotations() bool {
	if kind := d.kind(); kind != nil {
		return kind.Role == kinds.Workload || kind == kinds.Namespaces
	}
	return d.isCustom() && !slices.Contains(deployers, d.gvk.Kind)
}

// lint finds what is wrong with the document's own annotations.
func (d *document) lint(resolver *policy.Resolver, inUse map[annotation]bool) {
	if len(d.keys) == 0 || !d.lintIdentity() {
		return
	}
	if !d.takesAnnotations() {
		d.lintIgnored(inUse)
		return
	}
	source := policy.FromWorkload
	if d.kind() == kinds.Namespaces {
		source = policy.FromNamespace
	}
	for _, fault := range resolver.Check(d.annotations, source) {
		d.reportFault(fault)
	}
}

// lintIgnored warns of annotations on a kind that offhours ignores. It spares those that a workload or a Namespace has too,
// as a chart or kustomize puts them on everything.
func (d *document) lintIgnored(inUse map[annotation]bool) {
	// The waker's Leases and EndpointSlices have annotations of other names.
	if d.gvk.Kind == "Lease" || d.gvk.Kind == "EndpointSlice" {
		return
	}
	for key, value := range d.annotations {
		if isAnnotatedInVain(d.gvk.Kind) || !inUse[annotation{key, value}] {
			d.report(Warning, nil, "offhours ignores annotations on a %s; put them on a Deployment, StatefulSet, CronJob or Namespace", d.gvk.Kind)
			return
		}
	}
}

// isAnnotatedInVain reports whether people take a kind for a workload that sleeps. A ReplicaSet can be an extra kind, but
// mostly has our annotations as a copy of its Deployment's.
func isAnnotatedInVain(kind string) bool {
	return kinds.Named(kinds.Unscalable, kind) != nil || kind == "ReplicaSet"
}

// lintIdentity checks the kind and the name, where a slip would take an annotated object out of a plan in silence. It
// reports whether there is such a kind.
func (d *document) lintIdentity() bool {
	if d.gvk.Kind == "" || d.gvk.Version == "" {
		d.report(Error, nil, "it has offhours annotations, but lacks a kind or an apiVersion")
		return false
	}
	isCRD := d.isCustom() && strings.Contains(d.gvk.Group, ".")
	for _, known := range append([]*kinds.Kind{kinds.Namespaces}, kinds.BuiltInWorkloads...) {
		if _, edits := usertext.Nearest(usertext.Clean(d.gvk.Kind), []string{known.GVK.Kind}); edits <= 2 && d.gvk != known.GVK && !isCRD {
			d.report(Error, nil, "there is no kind %s in %s; write apiVersion: %s and kind: %s", usertext.Quote(d.gvk.Kind),
				usertext.Quote(textAt(d.root, "apiVersion")), known.GVK.GroupVersion(), known.GVK.Kind)
			return false
		}
	}
	switch name := textAt(d.root, "metadata", "name"); {
	case d.kind() == nil || isStandIn(name):
	case name == "" && At(d.root, "metadata", "generateName") == nil:
		d.report(Error, nil, "it has no metadata.name")
	case name != "" && len(validation.IsDNS1123Subdomain(name)) > 0:
		d.report(Error, At(d.root, "metadata", "name"), "its name may have only lower-case letters, digits, - and .")
	}
	return true
}
