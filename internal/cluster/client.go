// Package cluster is the requests that the controller and the commands make of the API server.
package cluster

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/workload"
)

// RequestTimeout ends a request whose reply never comes, so that it can be tried again.
const RequestTimeout = 12 * time.Second

// Client reads and writes workload.Objects.
type Client struct {
	client.WithWatch
	Discovery discovery.DiscoveryInterface
	core      rest.Interface
	watches   watches
}

// New connects nothing yet. The client has no rate limit of its own: the API server's priority and fairness, and the
// number of workers, set the pace.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return pageLimiter{next} })
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	api, err := client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: scheme.Scheme})
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	config.Timeout = RequestTimeout
	disco, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	return &Client{WithWatch: api, Discovery: disco, core: core.RESTClient()}, nil
}

// Fetch reads one object.
func (c *Client) Fetch(ctx context.Context, kind *kinds.Kind, ref decide.Ref) (*workload.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	object := workload.Blank(kind, ref)
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return nil, err
	}
	return workload.Read(kind, object), nil
}

// Page reads one page of a list. The namespace "" is all.
func (c *Client) Page(ctx context.Context, kind *kinds.Kind, namespace string, options metav1.ListOptions) ([]*workload.Object, metav1.ListMeta, error) {
	list := workload.BlankList(kind)
	err := c.listPage(ctx, list, namespace, options)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	var objects []*workload.Object
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, workload.Read(kind, item.(client.Object)))
		return nil
	})
	return objects, metav1.ListMeta{ResourceVersion: list.GetResourceVersion(), Continue: list.GetContinue()}, err
}

// All reads a whole list, page by page.
func (c *Client) All(ctx context.Context, kind *kinds.Kind, namespace, labelSelector string) ([]*workload.Object, error) {
	var all []*workload.Object
	for options := (metav1.ListOptions{Limit: PageSize, LabelSelector: labelSelector}); ; {
		objects, page, err := c.Page(ctx, kind, namespace, options)
		if all = append(all, objects...); err != nil || page.Continue == "" {
			return all, err
		}
		options.Continue = page.Continue
	}
}
