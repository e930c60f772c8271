package scaler

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func stripsLabels(obj client.Object) { obj.SetLabels(nil) }

func clamps(least, most int32) func(client.Object) {
	return func(obj client.Object) {
		if d, ok := obj.(*appsv1.Deployment); ok {
			d.Spec.Replicas = new(min(max(*d.Spec.Replicas, least), most))
		}
	}
}

func clampsScale(least, most int32) func(*autoscalingv1.Scale) {
	return func(scale *autoscalingv1.Scale) { scale.Spec.Replicas = min(max(scale.Spec.Replicas, least), most) }
}

// state is the count, and then the state and the saved count if there are any.
func (w *world) state() string {
	d := w.deployment()
	return strings.TrimSpace(fmt.Sprint(*d.Spec.Replicas, " ", d.Labels["offhours/state"], " ", d.Labels["offhours/restore-replicas"]))
}

func reasonsOf(events []string) string {
	var reasons []string
	for _, event := range events {
		reasons = append(reasons, strings.TrimSuffix(strings.Fields(event)[1], ":"))
	}
	return strings.Join(reasons, " ")
}

// Each obstacle comes just before a firing, outlasts two retries, and goes while no controller runs.
func TestAWriteCountsOnlyAsFarAsTheReplyShowsIt(t *testing.T) {
	for name, c := range map[string]struct {
		at             time.Time
		webhook        func(client.Object)
		scaleWebhook   func(*autoscalingv1.Scale)
		refusesUpdates bool
		writes         int
		state          string
		// events has the reasons of the Events, of which the first says the warning.
		events, warning string
	}{
		"the labels are stripped": {at: evening, webhook: stripsLabels, writes: 1, state: "5", events: "ScaleFailed", warning: "admission removed the offhours/ labels"},
		"the labels are refused":  {at: evening, refusesUpdates: true, writes: 3, state: "5", events: "ScaleFailed", warning: "It should be asleep"},
		"the sleep is clamped":    {at: evening, scaleWebhook: clampsScale(2, 9), writes: 3, state: "2 asleep 5", events: "ScaleFailed", warning: "admission changed the count from 0 to 2"},
		"the sleep is undone":     {at: evening, scaleWebhook: clampsScale(5, 9), writes: 7, state: "5", events: "ScaleFailed", warning: "admission changed the count from 0 to 5"},
		"the wake is undone":      {at: morning, scaleWebhook: clampsScale(0, 0), writes: 2, state: "0 asleep 5", events: "ScaleFailed", warning: "admission changed the count from 5 to 0"},
		"the wake is clamped":     {at: morning, scaleWebhook: clampsScale(0, 2), writes: 2, state: "2 asleep 5", events: "ScaleFailed", warning: "admission changed the count from 5 to 2"},
		"clearing the labels lowers it": {
			at: morning, webhook: clamps(0, 2), writes: 4, state: "5 asleep 5", events: "ScaleFailed Woke Woke", warning: "admission changed the count from 5 to 2",
		},
		"the labels may not be cleared": {at: morning, refusesUpdates: true, writes: 4, state: "5 asleep 5", events: "ScaleFailed Woke", warning: "It is awake"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create(newDeployment(5, officeHours()))
			if w.reconcileAt(noon); c.at.Equal(morning) {
				w.reconcileAt(evening)
			}
			w.webhook, w.scaleWebhook, w.refusesUpdates = c.webhook, c.scaleWebhook, c.refusesUpdates
			var patches, events []string
			for range 3 {
				newPatches, newEvents := w.reconcileAt(c.at)
				patches, events = append(patches, newPatches...), append(events, newEvents...)
			}
			if w.state() != c.state || len(patches) != c.writes {
				t.Errorf("it is %q after %d writes; want %q after %d: %q", w.state(), len(patches), c.state, c.writes, patches)
			}
			if reasonsOf(events) != c.events || !strings.Contains(events[0], c.warning) {
				t.Errorf("the Events are %q, want %s with %q", events, c.events, c.warning)
			}

			w.webhook, w.scaleWebhook, w.refusesUpdates = nil, nil, false
			w.restart(false)
			if w.reconcileAt(morning.Add(time.Hour)); w.state() != "5" {
				t.Errorf("by day it is %q, want 5", w.state())
			}
		})
	}
}

func TestACountThatAdmissionLowersWithTheLabelsOutlastsARestart(t *testing.T) {
	w := newWorld(t)
	w.create(newDeployment(5, officeHours()))
	w.reconcileAt(noon)
	w.reconcileAt(evening)
	w.webhook = clamps(0, 2)
	for range 3 {
		// The wake is in force before the clean-up tries to clear the labels.
		for _, w.isBusy = range []bool{true, false, false, false} {
			w.reconcileAt(morning)
		}
		kills(w)
	}
	w.webhook = nil
	if w.reconcileAt(morning); w.state() != "5" {
		t.Errorf("it is %q", w.state())
	}
}

func TestAnHPAWhoseLabelsAreStrippedKeepsItsMinimum(t *testing.T) {
	w := newWorld(t)
	w.create(newDeployment(4, officeHours("stop-replicas", "1")))
	w.create(newHPAOf3())
	w.reconcileAt(noon)
	w.webhook = func(obj client.Object) {
		if _, ok := obj.(*autoscalingv2.HorizontalPodAutoscaler); ok {
			stripsLabels(obj)
		}
	}
	for range 2 {
		if w.reconcileAt(evening); w.autoscale() != "4 [3] labelled=false" {
			t.Errorf("got %s", w.autoscale())
		}
	}
}

func TestOurOwnHalfMadeWriteIsNoRaise(t *testing.T) {
	for conflicts := range 8 {
		w := newWorld(t)
		w.create(newDeployment(4, officeHours()))
		w.create(newScaledObject(nil))
		w.reconcileAt(noon)
		w.faults = append([]fault{noFault, noFault}, slices.Repeat([]fault{conflict}, conflicts)...)
		var events []string
		for range 3 {
			_, told := w.reconcileAt(evening)
			events = append(events, told...)
		}
		if w.state() != "0 asleep 4" || w.autoscale() != "0 [0] labelled=true" || len(events) != 1 {
			t.Errorf("after %d conflicts on the ScaledObject: %s, %s, with the Events %q", conflicts, w.state(), w.autoscale(), events)
		}
	}
}

func TestTheWriteThatRacesADeployIsNotLockedToAVersion(t *testing.T) {
	w := newWorld(t)
	w.create(newDeployment(4, officeHours()))
	w.create(newScaledObject(nil))
	w.reconcileAt(noon)
	w.reconcileAt(evening)
	w.edit(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Hostname = "new" })
	w.watch()
	w.edit(func(d *appsv1.Deployment) { d.Annotations["deployment.kubernetes.io/revision"] = "2" }) // The watch is behind on this.
	w.must(w.reconcile())
	if w.state() != "4 held 4" || !strings.HasPrefix(w.patches[0], "Scale [") || !strings.HasPrefix(w.patches[len(w.patches)-1], "ScaledObject") {
		t.Errorf("it is %q after the writes %q; want 4 held, with the count first and the ScaledObject last", w.state(), w.patches)
	}
}

func TestAClampedWakeGetsAsFarAsItCanEachMorning(t *testing.T) {
	w := newWorld(t)
	w.create(newDeployment(5, officeHours()))
	w.reconcileAt(noon)
	w.scaleWebhook = clampsScale(0, 2)
	for day := range 3 {
		w.reconcileAt(evening.AddDate(0, 0, day))
		if w.reconcileAt(morning.AddDate(0, 0, day)); w.state() != "2 asleep 5" {
			t.Fatalf("on day %d it is %q", day, w.state())
		}
	}
}

func TestAPauseThatIsRefusedStartsNoEndlessFight(t *testing.T) {
	w := newWorld(t)
	w.create(newDeployment(4, officeHours()))
	w.create(newScaledObject(nil))
	w.reconcileAt(noon)
	w.refusesScaledObjects = true
	lowerings := 0
	for now := evening; now.Before(evening.Add(5 * time.Minute)); now = now.Add(5 * time.Second) {
		if w.reconcileAt(now); *w.deployment().Spec.Replicas == 0 {
			lowerings++
			w.edit(func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(1)) }) // KEDA is not paused, and raises it.
		}
	}
	if lowerings < 2 || lowerings > 10 {
		t.Errorf("it was lowered %d times in five minutes", lowerings)
	}
}
