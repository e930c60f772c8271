package waker

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const disputed = "passing from one service to another"

// serving returns a door whose Pod answers with its namespace.
func (f *fixture) serving(namespace string, port int32) door {
	d := f.door(namespace, port)
	d.podIsReady(appSaying(f.t, "the Pod of "+namespace))
	d.publish(asleep)
	return d
}

func TestEachPortLeadsToItsOwnPods(t *testing.T) {
	f := newFixture(t)
	shop, bank := f.serving("shop", frontdoor.FirstPort), f.serving("bank", frontdoor.FirstPort+1)
	admin := door{f, shop.name, frontdoor.FirstPort + 2, "admin"}
	admin.podIsReady(appSaying(t, "the admin port"))
	bothPorts := shop.ourSlice(asleep)
	bothPorts.Ports = append(bothPorts.Ports, admin.ourSlice(asleep).Ports...)
	f.SliceChanged(bothPorts, true)

	shop.ask("GET /").want(http.StatusOK, "the Pod of shop")
	bank.ask("GET /").want(http.StatusOK, "the Pod of bank")
	admin.ask("GET /").want(http.StatusOK, "the admin port")
	shop.ask("GET http://192.0.2.2:8080/").want(http.StatusOK, "the Pod of shop")
}

func TestAPortThatCannotBeOpenedIsTriedAgain(t *testing.T) {
	f := newFixture(t)
	f.cannotListen.Store(true)
	shop := f.serving("shop", frontdoor.FirstPort)
	f.cannotListen.Store(false)
	f.clock.Step(listenAgain)
	receive(t, f.opened)
	shop.ask("GET /").want(http.StatusOK, "the Pod of shop")
}

func TestAReusedPortReachesNoOtherNamespace(t *testing.T) {
	f := newFixture(t)
	shop := f.door("shop", frontdoor.FirstPort)
	shop.publish(asleep)
	receive(t, f.opened)
	shop.withdraw()
	lagging := shop.request("GET /")
	f.awaitHeld(1)

	bank := f.serving("bank", shop.port)
	bank.ask("GET /").want(http.StatusServiceUnavailable, disputed)
	f.clock.Step(portLingers)
	receive(t, f.opened)
	bank.ask("GET /").want(http.StatusOK, "the Pod of bank")

	shop.podIsReady(appSaying(t, "the Pod of shop"))
	replyOn(t, lagging).want(http.StatusOK, "the Pod of shop")
}

func TestAKeptConnectionDoesNotServeThePortsNextService(t *testing.T) {
	f := newFixture(t)
	shop := f.serving("shop", frontdoor.FirstPort)
	early, late := shop.request("GET /"), shop.request("GET /")
	replyOn(t, early).want(http.StatusOK)
	replyOn(t, late).want(http.StatusOK)
	shop.withdraw()
	f.retirePort(shop.port, evening)
	equal(t, "closes once the waker is out of the Service", shop.askOn(early, "GET /").want(http.StatusOK, "the Pod of shop").closes, true)

	bank := f.serving("bank", shop.port)
	bank.requestOn(late, "GET /")
	equal(t, "answer to an ingress that has kept the connection", readAll(t, late), "")
}

func TestASplicedConnectionDoesNotServeThePortsNextService(t *testing.T) {
	shop := sleepingDoor(t)
	shop.podIsReady(serveTCP(loopback(t), func(conn net.Conn) { _, _ = io.Copy(conn, conn) }))
	conn := shop.send("\x00")
	equal(t, "echo", readAll(t, io.LimitReader(conn, 1)), "\x00")
	shop.withdraw()
	shop.retirePort(shop.port, evening)
	fmt.Fprint(conn, "for shop")
	equal(t, "echo once the port is closed", readAll(t, io.LimitReader(conn, 8)), "for shop")

	shop.serving("bank", shop.port)
	fmt.Fprint(conn, "for bank")
	must(t, conn.CloseWrite())
	equal(t, "echo once the port is another's", readAll(t, conn), "")
}

func TestAPortThatTwoNamespacesClaimServesNeither(t *testing.T) {
	f := newFixture(t)
	squatter, shop := f.serving("squatter", frontdoor.FirstPort), f.serving("shop", frontdoor.FirstPort)
	shop.ask("GET /").want(http.StatusServiceUnavailable, disputed)
	shop.withdraw()
	shop.ask("GET /").want(http.StatusServiceUnavailable, disputed)
	equal(t, "dials", len(f.dials()), 0)

	f.clock.Step(portLingers)
	squatter.ask("GET /").want(http.StatusOK, "the Pod of squatter")
}

func TestAPortThatIsWantedAgainStaysOpen(t *testing.T) {
	d := newFixture(t).serving("shop", frontdoor.FirstPort)
	d.withdraw()
	d.publish(asleep)
	d.retirePort(d.port, evening)
	d.ask("GET /").want(http.StatusOK, "the Pod of shop")
	equal(t, "ports opened", len(d.opened), 1)
}

func TestNothingIsKeptOfAServiceThatHasGone(t *testing.T) {
	d := sleepingDoor(t)
	pods := d.podSlice(loopback(t))
	d.SliceChanged(pods, true)
	d.SliceChanged(pods, false)
	d.withdraw()
	d.retirePort(d.port, evening)
	equal(t, "Services, ports and slices", [3]int{len(d.services), len(d.ports), len(d.labels)}, [3]int{})
}

func TestOnlyTheServicesOwnReadyPodsAreDialled(t *testing.T) {
	type slice = discoveryv1.EndpointSlice
	managedBy := func(manager string) func(*slice) {
		return func(s *slice) { s.Labels[discoveryv1.LabelManagedBy] = manager }
	}
	for name, change := range map[string]func(*slice){
		"written by hand":         managedBy(""),
		"mirrored from Endpoints": managedBy("endpointslicemirroring-controller.k8s.io"),
		"labelled as ours":        managedBy("offhours"),
		"a host name":             func(s *slice) { s.AddressType = discoveryv1.AddressTypeFQDN },
		"another namespace's Pod": func(s *slice) { s.Endpoints[0].TargetRef = &corev1.ObjectReference{Kind: "Pod", Namespace: "bank"} },
		"another Service's":       func(s *slice) { s.Labels[discoveryv1.LabelServiceName] = "db" },
		"another port's":          func(s *slice) { s.Ports[0].Name = new("admin") },
		"not ready":               func(s *slice) { s.Endpoints[0].Conditions.Ready = new(false) },
		"terminating":             func(s *slice) { s.Endpoints[0].Conditions.Terminating = new(true) },
	} {
		t.Run(name, func(t *testing.T) {
			d := sleepingDoor(t)
			d.door("bank", 0).podIsReady(appSaying(t, "a Service of the same name"))
			// The slice is first seen as it should be, so that nothing may be left of that either.
			pods := d.podSlice(appSaying(t, "the wrong Pod"))
			d.SliceChanged(pods.DeepCopy(), true)
			change(pods)
			d.SliceChanged(pods, true)
			d.request("GET /")
			d.awaitHeld(1)
			equal(t, "dials", len(d.dials()), 0)
		})
	}
}

func TestOnlyOurSlicesOpenPortsAndOnlyOurPorts(t *testing.T) {
	f := newFixture(t)
	for _, port := range []int32{0, 80, frontdoor.FirstPort - 1, frontdoor.LastPort + 1} {
		f.door("shop", port).publish(asleep)
	}
	misnamed := f.door("shop", frontdoor.FirstPort).ourSlice(asleep)
	misnamed.Name = "web-mine"
	f.SliceChanged(misnamed, true)
	equal(t, "ports opened", len(f.opened), 0)
}

func TestASliceThatIsNoLongerOursGivesUpItsPort(t *testing.T) {
	d := sleepingDoor(t)
	relabelled := d.ourSlice(asleep)
	delete(relabelled.Labels, discoveryv1.LabelManagedBy)
	d.SliceChanged(relabelled, true)
	d.retirePort(d.port, evening)
	equal(t, "open ports", len(d.ports), 0)
}
