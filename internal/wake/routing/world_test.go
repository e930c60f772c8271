package routing

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/kube/feed"
	"github.com/kube-offhours/offhours/internal/testutil/fakecluster"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const webPods = "app=web"

var (
	night        = time.Date(2030, 1, 7, 3, 0, 0, 0, time.UTC)
	webDoor      = frontdoor.Name{Namespace: "shop", Service: "web"}
	wakerService = frontdoor.Name{Namespace: "home", Service: frontdoor.WakerName}
	web          = decide.Ref{Kind: "deployment", Namespace: "shop", Name: "web"}
	db           = decide.Ref{Kind: "deployment", Namespace: "shop", Name: "db"}
)

// world is a Router that is not started: a test plays its watches and its workers. It has one waker, and the Service web.
type world struct {
	*Router
	t     *testing.T
	clock *clocktesting.FakeClock
}

func newWorld(t *testing.T) world {
	clock := clocktesting.NewFakeClock(night)
	api := fakecluster.New(fakecluster.Options{Objects: []client.Object{wakersRole()}})
	w := world{t: t, clock: clock, Router: New(Options{
		Feed: &feed.Feed{API: api, Home: "home", Namespaces: []string{corev1.NamespaceAll}}, Changed: func([]decide.Ref) {}, Clock: clock,
	})}
	t.Cleanup(w.queue.ShutDown)
	w.setWakers("192.0.2.1")
	w.serviceChanged(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: webDoor.Namespace, Name: webDoor.Service},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "web"},
			Ports:    []corev1.ServicePort{{Name: "http", Port: 80}, {Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "admin", Port: 81}},
		},
	}, true)
	w.setLoaded(true)
	return w
}

func wakersRole() client.Object {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: frontdoor.WakerName, UID: "role"}}
}

func kubernetesSlice(of frontdoor.Name, addresses ...string) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, ObjectMeta: metav1.ObjectMeta{
		Namespace: of.Namespace, Name: of.Service + "-abcde", UID: "kubernetes",
		Labels: map[string]string{discoveryv1.LabelServiceName: of.Service, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"},
	}}
	for _, address := range addresses {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{address}})
	}
	return slice
}

func (w world) setWakers(addresses ...string) {
	w.wakerChanged(kubernetesSlice(wakerService, addresses...), true)
}

func (w world) setPods(addresses ...string) {
	w.sliceChanged(kubernetesSlice(webDoor, addresses...), true)
}

// reconcile makes web a member of its door.
func (w world) reconcile(member Member) {
	member.Services, member.PodLabels = []string{webDoor.Service}, webPods
	w.Set(web, member)
}

func (w world) sleep() {
	w.reconcile(Member{Stage: frontdoor.Asleep, Listens: true})
	w.settle()
}

func (w world) sync() {
	w.t.Helper()
	must(w.t, w.deleteCopy(w.t.Context(), webDoor))
	must(w.t, w.syncSlice(w.t.Context(), webDoor))
	must(w.t, w.syncLeases(w.t.Context(), webDoor))
}

// settle takes the door through both steps of a new slice, or of one that lingers.
func (w world) settle() {
	w.t.Helper()
	w.sync()
	w.clock.Step(max(wakerOpensPort, sliceLingers))
	w.sync()
}

func (w world) known() decide.FrontDoors {
	return w.FrontDoors(web, []string{webDoor.Service}, webPods)
}

// storedSlice returns ours as the cluster has it, or nil.
func (w world) storedSlice() *discoveryv1.EndpointSlice {
	w.t.Helper()
	slice := frontdoor.NewSlice(webDoor, frontdoor.Info{})
	if !w.exists(slice) {
		return nil
	}
	return slice
}

func (w world) exists(object client.Object) bool {
	w.t.Helper()
	err := w.Feed.API.Get(w.t.Context(), client.ObjectKeyFromObject(object), object)
	must(w.t, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

func (w world) mustLeadTo(want ...string) {
	w.t.Helper()
	slice := w.storedSlice()
	if slice == nil || len(want) == 0 {
		if slice != nil || len(want) > 0 {
			w.t.Fatalf("the slice is %v, want the wakers %v", slice, want)
		}
		return
	}
	var got []string
	for _, endpoint := range slice.Endpoints {
		got = append(got, endpoint.Addresses...)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the slice leads to %v, want %v", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
