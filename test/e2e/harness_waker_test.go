package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
	"github.com/kube-offhours/offhours/test/standin"
)

// A nodeCluster is a private cluster with a controller, and a node that runs Pods.
type nodeCluster struct {
	*cluster
	node       *standin.Node
	controller *controller
}

// newNodeCluster takes the path of offhours as realWaker only inside a network namespace.
func newNodeCluster(t *testing.T, realWaker string) *nodeCluster {
	t.Helper()
	c := emptyCluster(t, controlplane.Options{ControllerManager: true})
	must(t, c.Install(t.Context()))
	node := &standin.Node{Plane: c.ControlPlane, RealWaker: realWaker}
	must(t, node.Start(t.Context()))
	return &nodeCluster{c, node, c.startController()}
}

// A site is a Namespace with the Deployment and the Service "web".
type site struct {
	*namespace
	web   *object
	proxy *standin.Proxy
	url   string
}

const appSays = "hello from the app"

func onDemand(more annotations) annotations {
	all := annotations{"offhours/hours": "on-demand", "offhours/wake-on": "web", "offhours/grace": "0"}
	maps.Copy(all, more)
	return all
}

// newSite returns once the app is ready.
func (c *nodeCluster) newSite(t *testing.T, startsIn time.Duration) *site {
	t.Helper()
	s := &site{namespace: (&cluster{c.ControlPlane, t}).newNamespace()}
	port, err := c.node.Serve(t.Context(), s.name, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, appSays) })
	must(t, err)
	deployment, service := standin.App(s.name, "web", port, startsIn)
	s.web = s.create(deployment)
	s.create(service)
	s.startProxy(c.node, "http")
	s.web.waitForField(".status.readyReplicas", "1")
	s.leadsTo(1, 0)
	return s
}

// startProxy gives the site its url, which leads to one port of the Service.
func (s *site) startProxy(node *standin.Node, port string) {
	s.t.Helper()
	s.proxy = &standin.Proxy{Node: node, Namespace: s.name, Service: "web", Port: port}
	address, err := s.proxy.Start(s.t.Context())
	must(s.t, err)
	s.url = "http://" + address
}

// sleep puts the site on demand, and returns once only the waker answers for it.
func (s *site) sleep(more annotations) {
	s.t.Helper()
	s.annotate(onDemand(more))
	s.web.waitFor(0, asleep)
	s.waitForOnlyTheWaker()
}

// waitForOnlyTheWaker waits until no request can reach the Pod that is leaving, which still serves for some seconds. The
// proxy and the waker each learn from a watch of their own that it is no longer ready, so each is asked. A crawler's request
// wakes nothing, and the waker passes it on for as long as it knows of a Pod.
func (s *site) waitForOnlyTheWaker() {
	s.t.Helper()
	s.leadsTo(0, 1)
	eventually(s.t, func() error {
		got := fetch(s.t.Context(), s.url, "User-Agent", "crawler")
		if !strings.HasPrefix(got, "503 This environment is asleep") && !strings.HasPrefix(got, "503 Someone has put") {
			return fmt.Errorf("the waker answers a crawler with %q", got)
		}
		return nil
	})
}

// leadsTo waits until the Service has so many ready endpoints of each sort.
func (s *site) leadsTo(pods, wakers int) {
	s.t.Helper()
	eventually(s.t, func() error {
		if gotPods, gotWakers := s.proxy.Endpoints(); len(gotPods) != pods || len(gotWakers) != wakers {
			return fmt.Errorf("the Service leads to the Pods %v and the wakers %v, want %d and %d", gotPods, gotWakers, pods, wakers)
		}
		return nil
	})
}

// waitForNoPods outwaits the Pods that are leaving, which a proxy that lags would still reach.
func (s *site) waitForNoPods() {
	s.t.Helper()
	eventually(s.t, func() error {
		if s.proxy.Node.RunsPodsIn(s.name) {
			return errors.New("a Pod still serves")
		}
		return nil
	})
}

func (c *cluster) waitForNoSlices(in ...client.ListOption) {
	c.t.Helper()
	eventually(c.t, func() error {
		var slices discoveryv1.EndpointSliceList
		must(c.t, c.Client.List(c.t.Context(), &slices, append(in, client.MatchingLabels{discoveryv1.LabelManagedBy: "offhours"})...))
		if len(slices.Items) > 0 {
			return fmt.Errorf("the EndpointSlice %s/%s is left", slices.Items[0].Namespace, slices.Items[0].Name)
		}
		return nil
	})
}

var oneShot = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 3 * patience}

// fetch returns the status and the body, or the error. headers are names and values in turn.
func fetch(ctx context.Context, url string, headers ...string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := oneShot.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func (s *site) answers(want string, headers ...string) {
	s.t.Helper()
	if got := fetch(s.t.Context(), s.url, headers...); !strings.HasPrefix(got, want) {
		s.t.Errorf("with %q the answer is %q, want %q", headers, got, want)
	}
}

// keepAsking sends a request every 20 ms. The function that it returns stops that, and counts the answers by their text.
func keepAsking(t *testing.T, url string, headers ...string) (stop func() map[string]int) {
	var lock sync.Mutex
	var requests sync.WaitGroup
	answers := map[string]int{}
	asking, stopAsking := context.WithCancel(t.Context())
	requests.Go(func() {
		for ticks := time.Tick(20 * time.Millisecond); asking.Err() == nil; <-ticks {
			requests.Go(func() {
				answer := fetch(t.Context(), url, headers...)
				lock.Lock()
				defer lock.Unlock()
				answers[answer]++
			})
		}
	})
	return func() map[string]int {
		stopAsking()
		requests.Wait()
		return answers
	}
}

func mustAllBeTheApps(t *testing.T, answers map[string]int) {
	t.Helper()
	if len(answers) != 1 || answers["200 "+appSays] == 0 {
		t.Errorf("the answers are %v", answers)
	}
}
