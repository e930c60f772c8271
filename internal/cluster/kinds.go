package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/kinds"
)

// The reasons for which a kind cannot be had.
var (
	ErrNotServed   = errors.New("the cluster does not have this kind; install its CRD, or check the name against `kubectl api-resources`")
	ErrNotScalable = errors.New("this kind has no scale subresource, so offhours cannot tell where its count is")
)

var crds = apiextensionsv1.Resource("customresourcedefinitions")

// blankCRDList is unstructured, which spares the scheme a group.
func blankCRDList() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	return list
}

// FindKinds returns the kinds that are always watched, and these extra ones, as far as the cluster has them. An add-on
// that is not installed is no problem.
func (c *Client) FindKinds(ctx context.Context, extra []schema.GroupResource) (found []*kinds.Kind, problems []error) {
	find := func(resource schema.GroupResource, mayBeAbsent bool) {
		kind, err := c.FindKind(ctx, resource)
		if err == nil {
			found = append(found, kind)
		} else if !mayBeAbsent || !errors.Is(err, ErrNotServed) {
			problems = append(problems, fmt.Errorf("%s: %w", resource, err))
		}
	}
	for _, kind := range kinds.AlwaysWatched {
		if kind.Source == kinds.BuiltIn {
			found = append(found, kind)
		} else {
			find(kind.GroupResource(), true)
		}
	}
	for _, resource := range extra {
		find(resource, false)
	}
	return found, problems
}

// FindKind returns the entry for a resource such as rollouts.argoproj.io or scaledobjects.keda.sh.
func (c *Client) FindKind(ctx context.Context, resource schema.GroupResource) (*kinds.Kind, error) {
	def, scalable, err := c.discover(resource)
	switch {
	case err != nil:
		return nil, err
	case kinds.Named(kinds.AlwaysWatched, resource.String()) != nil:
		return kinds.Named(kinds.AlwaysWatched, resource.String()), nil
	case !scalable:
		return nil, ErrNotScalable
	}
	if err := c.readScalePaths(ctx, resource, &def); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reading the CRD %s: %w", resource, err)
	}
	return def.Kind(), nil
}

func (c *Client) discover(resource schema.GroupResource) (def kinds.Discovered, scalable bool, err error) {
	groups, err := c.Discovery.ServerGroups()
	if err != nil {
		return def, false, fmt.Errorf("discovering API groups: %w", err)
	}
	i := slices.IndexFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == resource.Group })
	if i < 0 {
		return def, false, ErrNotServed
	}
	for _, version := range groups.Groups[i].Versions { // in order of preference
		served, err := c.Discovery.ServerResourcesForGroupVersion(version.GroupVersion)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return def, false, fmt.Errorf("discovering %s: %w", version.GroupVersion, err)
		}
		for _, r := range served.APIResources {
			scalable = scalable || r.Name == resource.Resource+"/scale"
			if r.Name == resource.Resource && r.Namespaced {
				gvk := schema.GroupVersionKind{Group: resource.Group, Version: version.Version, Kind: r.Kind}
				def = kinds.Discovered{GVK: gvk, Resource: r.Name, ShortNames: r.ShortNames}
			}
		}
		if def.Resource != "" {
			return def, scalable, nil
		}
	}
	return def, false, ErrNotServed
}

// readScalePaths asks the CRD, as discovery does not tell. The count has to be patched in place, not through the scale
// subresource, to travel in one write with the labels.
func (c *Client) readScalePaths(ctx context.Context, resource schema.GroupResource, def *kinds.Discovered) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	list := blankCRDList()
	if err := c.List(ctx, list, client.MatchingFields{"metadata.name": resource.String()}); err != nil || len(list.Items) == 0 {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		if sub := version.Subresources; version.Name == def.GVK.Version && sub != nil && sub.Scale != nil {
			def.SpecReplicasPath, def.StatusReplicasPath = sub.Scale.SpecReplicasPath, sub.Scale.StatusReplicasPath
		}
	}
	return nil
}
