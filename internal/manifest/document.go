package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/usertext"
)

// A document is one Kubernetes object in a file.
type document struct {
	file        string
	linesBefore int
	root        *yaml.Node
	gvk         schema.GroupVersionKind

	annotations policy.Annotations
	keys        map[policy.Key]*yaml.Node
	findings    []Finding
}

// report is about a node, or about the whole document if that is nil.
func (d *document) report(severity Severity, node *yaml.Node, format string, args ...any) {
	finding := Finding{File: d.file, Line: d.linesBefore + cmp.Or(node, d.root).Line, Severity: severity, Message: fmt.Sprintf(format, args...)}
	if name := textAt(d.root, "metadata", "name"); name != "" && d.gvk.Kind != "" {
		finding.Object = strings.ToLower(d.gvk.Kind) + "/" + name
	}
	if !slices.Contains(d.findings, finding) {
		d.findings = append(d.findings, finding)
	}
}

func (d *document) reportFault(fault policy.Fault) {
	d.report(Error, d.keys[fault.Key], "%s %s: %v", fault.Key, usertext.Quote(fault.Value), fault.Cause)
}

// kind returns nil for an object that is nothing to offhours. Without a cluster, a custom kind is known by its shape.
func (d *document) kind() *kinds.Kind {
	for _, kind := range kinds.Catalogue {
		if kind.GVK.GroupKind() == d.gvk.GroupKind() {
			return kind
		}
	}
	looksLikeWorkload := at(d.root, "spec", "replicas") != nil || at(d.root, "spec", "template", "spec", "containers") != nil
	if !d.isCustom() || !looksLikeWorkload {
		return nil
	}
	plural, _ := meta.UnsafeGuessKindToResource(d.gvk)
	return kinds.Discovered{GVK: d.gvk, Resource: plural.Resource}.Kind()
}

func (d *document) isCustom() bool { return !scheme.Scheme.IsGroupRegistered(d.gvk.Group) }

// decode fills in a Kubernetes object, with only our annotations, and tells whether it could.
func (d *document) decode(into jsonValue) bool {
	object, _ := toJSON(d.root).(map[string]jsonValue)
	object["apiVersion"], object["kind"] = d.gvk.ToAPIVersionAndKind()
	if metadata, ok := object["metadata"].(map[string]jsonValue); ok {
		metadata["annotations"] = d.annotations
	}
	data, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		node := at(d.root, strings.Split(mismatch.Field, ".")...)
		d.report(errorIf(len(d.keys) > 0), node, "%s is a %s, and the API server takes only %s there", mismatch.Field, mismatch.Value, mismatch.Type)
	} else if err != nil {
		d.report(errorIf(len(d.keys) > 0), nil, "it cannot be read: %v", err)
	}
	return err == nil
}
