package frontdoor

import (
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestASliceCarriesItsInfo(t *testing.T) {
	name := Name{Namespace: "shop", Service: "web"}
	info := Info{
		Ignore: []string{"/healthz", `"Monitor"`}, AsleepUntil: time.Date(2030, 1, 7, 3, 0, 0, 0, time.UTC), Zone: "Europe/Oslo",
		Workloads: []Workload{{"web", Off}, {"db", Ready}}, More: 3,
	}
	slice := NewSlice(name, info)
	if got := InfoOf(slice); !IsOurs(slice) || NameOf(slice) != name || !reflect.DeepEqual(got, info) {
		t.Errorf("%+v carries %+v", slice.ObjectMeta, got)
	}
	slice.Annotations[infoAnnotation] = `{"zone": "UTC", "more": "three"}`
	if got := InfoOf(slice); !reflect.DeepEqual(got, Info{}) {
		t.Errorf("an unreadable one carries %+v", got)
	}
}

func TestASliceThatOnlyResemblesOurs(t *testing.T) {
	for name, change := range map[string]func(*discoveryv1.EndpointSlice){
		"another name":    func(s *discoveryv1.EndpointSlice) { s.Name = "web-abcde" },
		"another manager": func(s *discoveryv1.EndpointSlice) { s.Labels[discoveryv1.LabelManagedBy] = kubernetesManager },
		"another Service": func(s *discoveryv1.EndpointSlice) { s.Labels[discoveryv1.LabelServiceName] = "api" },
	} {
		slice := NewSlice(Name{Namespace: "shop", Service: "web"}, Info{})
		if change(slice); IsOurs(slice) {
			t.Errorf("one with %s is taken for ours", name)
		}
	}
}

func TestReadyPods(t *testing.T) {
	type slice = discoveryv1.EndpointSlice
	for name, test := range map[string]struct {
		change func(*slice)
		want   int
	}{
		"no conditions mean ready": {func(*slice) {}, 1},
		"not ready":                {func(s *slice) { s.Endpoints[0].Conditions.Ready = new(false) }, 0},
		"published, not serving":   {func(s *slice) { s.Endpoints[0].Conditions.Serving = new(false) }, 0},
		"terminating":              {func(s *slice) { s.Endpoints[0].Conditions.Terminating = new(true) }, 0},
		"no address":               {func(s *slice) { s.Endpoints[0].Addresses = nil }, 0},
		"another namespace's Pod":  {func(s *slice) { s.Endpoints[0].TargetRef.Namespace = "bank" }, 0},
		"a host name":              {func(s *slice) { s.AddressType = discoveryv1.AddressTypeFQDN }, 0},
		"mirrored from Endpoints":  {func(s *slice) { s.Labels[discoveryv1.LabelManagedBy] = "endpointslicemirroring-controller.k8s.io" }, 0},
		"ours":                     {func(s *slice) { s.Labels[discoveryv1.LabelManagedBy] = manager }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := &slice{AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{
				{Addresses: []string{"192.0.2.7"}, TargetRef: &corev1.ObjectReference{Namespace: "shop"}},
			}}
			s.Namespace, s.Labels = "shop", map[string]string{discoveryv1.LabelManagedBy: kubernetesManager}
			test.change(s)
			if got := ReadyPods(s); len(got) != test.want {
				t.Errorf("the ready Pods are %v, want %d", got, test.want)
			}
		})
	}
}

func TestACopyIsNotOurs(t *testing.T) {
	slice := NewSlice(Name{Namespace: "shop", Service: "web"}, Info{})
	slice.UID = "original"
	if Seal(slice, slice.UID); !IsOurs(slice) || IsCopy(slice) {
		t.Error("the original is taken for a copy")
	}
	if slice.UID = "restored"; IsOurs(slice) || !IsCopy(slice) {
		t.Error("the copy is taken for the original")
	}
}
