package routing

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestWhenADoorLeadsToTheWaker(t *testing.T) {
	morning := night.Add(5 * time.Hour)
	for name, test := range map[string]struct {
		hasSlept, hasPod bool
		member           Member
		want             bool
	}{
		"awake":                            {hasPod: true, member: Member{Stage: frontdoor.Ready}},
		"awake, and its Pod has crashed":   {member: Member{Stage: frontdoor.Starting}},
		"new, and its Pod is not ready":    {member: Member{Stage: frontdoor.Starting, IsNew: true}, want: true},
		"new, and its Pod is ready":        {hasPod: true, member: Member{Stage: frontdoor.Ready, IsNew: true}},
		"about to sleep":                   {hasPod: true, member: Member{Stage: frontdoor.Ready, Listens: true}, want: true},
		"asleep":                           {member: Member{Stage: frontdoor.Asleep, Listens: true}, want: true},
		"put to sleep":                     {member: Member{Stage: frontdoor.Off, RefusesUntil: morning}, want: true},
		"waking by the clock":              {hasSlept: true, member: Member{Stage: frontdoor.Starting}, want: true},
		"waking by another door":           {member: Member{Stage: frontdoor.Starting, IsByRequest: true}, want: true},
		"woken":                            {hasSlept: true, hasPod: true, member: Member{Stage: frontdoor.Ready, IsByRequest: true}},
		"before a reconcile, with a slice": {hasSlept: true, hasPod: true, want: true},
		"before a reconcile, without one":  {},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if test.hasSlept {
				w.sleep()
			}
			if test.hasPod {
				w.setPods("192.0.2.7")
			}
			w.reconcile(test.member)
			w.settle()
			if test.want {
				w.mustLeadTo("192.0.2.1")
			} else {
				w.mustLeadTo()
			}
		})
	}
}

func TestASliceFollowsTheCluster(t *testing.T) {
	for name, test := range map[string]struct {
		change func(world)
		want   []string
	}{
		"a rollout of the waker": {func(w world) { w.setWakers("192.0.2.3", "192.0.2.2") }, []string{"192.0.2.2", "192.0.2.3"}},
		"the waker is removed":   {func(w world) { w.wakerChanged(kubernetesSlice(wakerService), false) }, nil},
		"the Service is deleted": {func(w world) { w.serviceChanged(w.doors[webDoor].service, false) }, nil},
		"the workload is gone":   {func(w world) { w.Set(web, Member{}) }, nil},
		"the slice is deleted, and the watch delivers an old version": {func(w world) {
			slice := w.storedSlice()
			must(w.t, w.Feed.API.Delete(w.t.Context(), slice))
			slice.ResourceVersion = "1"
			w.sliceChanged(slice, false)
		}, []string{"192.0.2.1"}},
		"the slice is deleted, and only a write shows it": {func(w world) {
			must(w.t, w.Feed.API.Delete(w.t.Context(), w.storedSlice()))
			w.setWakers("192.0.2.2")
			w.sync()
		}, []string{"192.0.2.2"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sleep()
			test.change(w)
			w.settle()
			w.mustLeadTo(test.want...)
		})
	}
}

func TestTheWakerLearnsOfItsPortsFirst(t *testing.T) {
	w := newWorld(t)
	w.reconcile(Member{Stage: frontdoor.Ready, Listens: true})
	w.sync()
	w.sync()
	slice := w.storedSlice()
	if len(slice.Endpoints) > 0 || !w.known().AwaitsWaker {
		t.Errorf("at once it leads to %v, and its member knows %+v", slice.Endpoints, w.known())
	}
	if ports := slice.Ports; len(ports) != 2 || *ports[0].Name != "http" || *ports[1].Name != "admin" || *ports[0].Port == *ports[1].Port {
		t.Errorf("the ports are %v, want one for each TCP port", ports)
	}
	w.clock.Step(wakerOpensPort)
	w.sync()
	w.mustLeadTo("192.0.2.1")
	if known := w.known(); known.AwaitsWaker || !known.LeadsToWaker.Equal(w.clock.Now()) {
		t.Errorf("its member knows %+v", known)
	}
	if known := w.FrontDoors(db, []string{"web"}, "app=db"); known.AwaitsWaker || !known.LeadsToWaker.IsZero() {
		t.Errorf("a member that the Service does not select would wait: %+v", known)
	}
}

func TestNoSliceIsMadeWhileTheWakerIsBeingTurnedOff(t *testing.T) {
	w := newWorld(t)
	must(t, w.Feed.API.Delete(t.Context(), wakersRole()))
	w.reconcile(Member{Stage: frontdoor.Asleep, Listens: true})
	if err := w.syncSlice(t.Context(), webDoor); !errors.Is(err, errNoOwner) {
		t.Errorf("the error is %v", err)
	}
	w.mustLeadTo()
	if problems := w.known().Problems; len(problems) != 1 || !strings.Contains(problems[0], errNoOwner.Error()) {
		t.Errorf("the problems are %q", problems)
	}

	w.reconcile(Member{Stage: frontdoor.Ready})
	w.sync()
	if problems := w.known().Problems; len(problems) > 0 {
		t.Errorf("with no slice to write, the problems are still %q", problems)
	}
}

func TestTheWakersRoleOwnsASlice(t *testing.T) {
	for _, namespace := range []string{"", "shop"} {
		w := newWorld(t)
		w.Feed.Namespaces = []string{namespace}
		w.sleep()
		if owners := w.storedSlice().OwnerReferences; len(owners) != 1 || owners[0].Kind != "ClusterRole" || owners[0].UID != wakersRole().GetUID() {
			t.Errorf("with the namespace %q, the owners are %v", namespace, owners)
		}
	}
}

func TestACopyMakesWayForASliceOfItsOwn(t *testing.T) {
	w := newWorld(t)
	copied := frontdoor.NewSlice(webDoor, frontdoor.Info{})
	copied.UID, copied.Endpoints = "restored", kubernetesSlice(webDoor, "192.0.2.99").Endpoints
	frontdoor.Seal(copied, "original")
	must(t, w.Feed.API.Create(t.Context(), copied))
	w.sliceChanged(copied, true)
	w.sync()
	w.mustLeadTo()
	w.sleep()
	w.mustLeadTo("192.0.2.1")
	if slice := w.storedSlice(); !frontdoor.IsSealed(slice) || !frontdoor.IsOurs(slice) {
		t.Errorf("the new slice is %v", slice)
	}
}
