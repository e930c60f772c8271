package main

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/standin"
)

// podStartsIn keeps the work that follows a wake's write apart from the moment at which its endpoint gets ready.
const podStartsIn = 500 * time.Millisecond

// A site is an on-demand app in a namespace of its own, with a stand-in Pod and a stand-in for kube-proxy.
type site struct {
	client client.WithWatch
	key    client.ObjectKey
	proxy  *standin.Proxy
	url    string
	// firstAsked is when the app got its first request.
	firstAsked atomic.Pointer[time.Time]
}

// A timedWake is the moments of one wake by request that can be seen without the audit log.
type timedWake struct {
	namespace               string
	sent, scaled, forwarded time.Time
}

func newSite(ctx context.Context, node *standin.Node, namespace string) (*site, error) {
	s := &site{client: node.Plane.Client, key: client.ObjectKey{Namespace: namespace, Name: "web"}}
	port, err := node.Serve(ctx, namespace, s.serve)
	if err != nil {
		return nil, err
	}
	deployment, service := standin.App(namespace, s.key.Name, port, podStartsIn)
	deployment.Annotations = onDemand(service.Name)
	if err := errors.Join(createNamespace(ctx, s.client, namespace), s.client.Create(ctx, service), s.client.Create(ctx, deployment)); err != nil {
		return nil, err
	}
	s.proxy = &standin.Proxy{Node: node, Namespace: namespace, Service: service.Name, Port: service.Spec.Ports[0].Name}
	address, err := s.proxy.Start(ctx)
	s.url = "http://" + address
	return s, err
}

// serve answers with a kilobyte, and at bulkPath with much more.
func (s *site) serve(out http.ResponseWriter, r *http.Request) {
	s.firstAsked.CompareAndSwap(nil, new(time.Now()))
	size, times := 1<<10, 1
	if r.URL.Path == bulkPath {
		size, times = 1<<20, bulkMebibytes
	}
	part := make([]byte, size)
	for range times {
		_, _ = out.Write(part) // The client reports a failure.
	}
}

func (s *site) isAsleep(ctx context.Context) (bool, error) {
	var deployment appsv1.Deployment
	if err := s.client.Get(ctx, s.key, &deployment); err != nil {
		return false, err
	}
	pods, wakers := s.proxy.Endpoints()
	isAtRest := *deployment.Spec.Replicas == 0 && !ownsCount(&deployment)
	leadsOnlyToWaker := len(pods) == 0 && len(wakers) > 0
	return isAtRest && leadsOnlyToWaker, nil
}

// wake sends one request, and returns once the app has answered it.
func (s *site) wake(ctx context.Context) (timedWake, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	changes, err := watchFromNow(ctx, s.client, &appsv1.DeploymentList{}, client.InNamespace(s.key.Namespace))
	// The watch opens in the background, and that is not to be timed.
	if err := errors.Join(err, sleepUntil(ctx, time.Now().Add(200*time.Millisecond))); err != nil {
		return timedWake{}, err
	}
	timed, answered := timedWake{namespace: s.key.Namespace, sent: time.Now()}, make(chan error, 1)
	go func() { answered <- get(ctx, s.url) }()
	err = untilScaledUp(ctx, changes)
	timed.scaled = time.Now()
	if err := errors.Join(err, <-answered); err != nil {
		return timedWake{}, err
	}
	forwarded := s.firstAsked.Load()
	if forwarded == nil {
		return timedWake{}, errors.New("the answer is not the app's")
	}
	timed.forwarded = *forwarded
	return timed, nil
}

// oneShot makes a connection for each request, so that the proxy picks an endpoint for each.
var oneShot = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func get(ctx context.Context, url string) error {
	_, err := download(ctx, oneShot, url)
	return err
}
