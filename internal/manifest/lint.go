package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kube-offhours/offhours/internal/holidays"
	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/usertext"
)

var (
	// wrongPlaces is where our annotations are put by mistake.
	wrongPlaces = []string{
		"annotations", "metadata", "metadata.labels", "metadata.annotation", "spec.annotations", "spec.template.metadata.annotations",
		"spec.jobTemplate.metadata.annotations", "spec.jobTemplate.spec.template.metadata.annotations",
	}
)

// readAnnotations takes ours as they were meant, and reports those that the API server would refuse.
func (d *document) readAnnotations() {
	d.annotations, d.keys = policy.Annotations{}, map[policy.Key]*yaml.Node{}
	mapping := at(d.root, "metadata", "annotations")
	if mapping != nil && mapping.Kind != yaml.MappingNode && mapping.ShortTag() != "!!null" {
		d.report(Error, mapping, "metadata.annotations is not a mapping; write `key: value` lines, with a space after the colon and no dash")
		return
	}
	for _, f := range fields(mapping) {
		if !policy.IsOurs(f.key.Value) {
			continue
		}
		key := policy.Key(f.key.Value)
		if earlier := d.keys[key]; earlier != nil && slices.Contains(mapping.Content, earlier) {
			d.report(Warning, f.key, "%s is given twice, and only the last counts; separate entries with ;", key)
		}
		d.annotations[key], d.keys[key] = f.value.Value, f.key
		const refused = "%s: YAML reads this as %s, and the API server takes only strings; write %s"
		switch toJSON(f.value).(type) {
		case string:
		case nil:
			d.annotations[key] = ""
		case bool:
			d.report(Error, f.key, refused, key, "a boolean", usertext.Quote(f.value.Value))
		case []jsonValue, map[string]jsonValue:
			d.report(Error, f.key, refused, key, "a list or a mapping", "one string, in quotes")
			delete(d.annotations, key)
		default:
			d.report(Error, f.key, refused, key, "a number", usertext.Quote(f.value.Value))
		}
	}
}

// lint finds what is wrong with the document taken by itself.
func (d *document) lint(calendars *holidays.Calendars) {
	if len(d.keys) > 0 {
		d.lintIdentity()
	}
	kind, source := d.kind(), policy.FromWorkload
	isWorkload := kind != nil && kind.Role == kinds.Workload
	switch {
	case d.gvk.Kind == "":
		return
	case isAnnotatedInVain(d.gvk.Kind) && !isWorkload:
		if len(d.keys) > 0 {
			d.report(Warning, nil, "offhours ignores annotations on a %s; put them on a Deployment, StatefulSet, CronJob or Namespace", d.gvk.Kind)
		}
		return
	case kind == nil && !d.isCustom():
		return
	case kind == kinds.Namespaces:
		source = policy.FromNamespace
	}
	for _, fault := range policy.Check(d.annotations, source, calendars) {
		d.reportFault(fault)
	}
	for _, place := range wrongPlaces {
		for _, f := range fields(at(d.root, strings.Split(place, ".")...)) {
			if key := policy.Key(f.key.Value); slices.Contains(policy.Keys, key) && d.keys[key] == nil {
				d.report(Warning, f.key, "%s does nothing under %s; move it to the object's own metadata.annotations", key, place)
			}
		}
	}
}

// isAnnotatedInVain is for kinds that people take for workloads. Others mostly have our annotations only because a chart
// puts its common ones on everything. A ReplicaSet can be an extra kind, but mostly has them as a copy of its Deployment's.
func isAnnotatedInVain(kind string) bool {
	return kinds.Named(kinds.Unscalable, kind) != nil || kind == "ReplicaSet"
}

// lintIdentity keeps a slip in the kind or the name from taking an annotated object out of a plan in silence.
func (d *document) lintIdentity() {
	if d.gvk.Kind == "" || d.gvk.Version == "" {
		d.report(Error, nil, "it has offhours annotations, but lacks a kind or an apiVersion")
		return
	}
	isCRD := d.isCustom() && strings.Contains(d.gvk.Group, ".")
	for _, known := range append([]*kinds.Kind{kinds.Namespaces}, kinds.BuiltInWorkloads...) {
		if _, edits := usertext.Nearest(usertext.Clean(d.gvk.Kind), []string{known.GVK.Kind}); edits <= 2 && d.gvk != known.GVK && !isCRD {
			d.report(Error, nil, "there is no kind %s in %s; write apiVersion: %s and kind: %s", usertext.Quote(d.gvk.Kind),
				usertext.Quote(textAt(d.root, "apiVersion")), known.GVK.GroupVersion(), known.GVK.Kind)
		}
	}
	switch name := textAt(d.root, "metadata", "name"); {
	case d.kind() == nil:
	case name == "" && at(d.root, "metadata", "generateName") == nil:
		d.report(Error, nil, "it has no metadata.name")
	case name != "" && len(validation.IsDNS1123Subdomain(name)) > 0:
		d.report(Error, at(d.root, "metadata", "name"), "its name may have only lower-case letters, digits, - and .")
	}
}
