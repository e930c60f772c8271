package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/kube-offhours/offhours/internal/kinds"
)

// OtherScalableKinds returns all that --extra-kinds could name. Where some cannot be had, it returns the rest with the
// error.
func (c *Client) OtherScalableKinds(ctx context.Context) ([]*kinds.Kind, error) {
	_, lists, err := c.Discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("discovering the kinds: %w", err)
	}
	var others []*kinds.Kind
	seen := map[schema.GroupResource]bool{}
	for _, kind := range kinds.AlwaysWatched {
		seen[kind.GroupResource()] = true
	}
	for _, list := range lists {
		for _, r := range list.APIResources {
			plural, scalable := strings.CutSuffix(r.Name, "/scale")
			resource := schema.GroupResource{Group: schema.FromAPIVersionAndKind(list.GroupVersion, "").Group, Resource: plural}
			canBeNamed := r.Namespaced && resource.Group != ""
			if !scalable || !canBeNamed || seen[resource] {
				continue
			}
			seen[resource] = true
			kind, findErr := c.FindKind(ctx, resource)
			if err = errors.Join(err, findErr); findErr == nil {
				others = append(others, kind)
			}
		}
	}
	return others, err
}
