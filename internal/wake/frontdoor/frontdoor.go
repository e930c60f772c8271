// Package frontdoor is the protocol between the controller and the waker. A front door is a Service in offhours/wake-on.
//
//	client ─▶ Service ─▶ our EndpointSlice ─▶ waker ─▶ Pod, once it is ready
//	                           ▲                │ a Lease for a request that counts
//	                           └── controller ◀─┘
package frontdoor

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// WakerName is the name of the waker's Deployment, Service and role.
const WakerName = "offhours-waker"

// The waker listens on one of these ports for each port of a Service. They are below those that Linux and NodePorts use.
const (
	FirstPort = 20000
	LastPort  = 29999
)

// MostPortsOfANamespace keeps one tenant from taking the ports of the others.
const MostPortsOfANamespace = 200

// Name names a Service.
type Name struct{ Namespace, Service string }

func (n Name) String() string { return n.Namespace + "/" + n.Service }

// IsTCP reports whether a port is TCP, as one is whose manifest names no protocol.
func IsTCP(port corev1.ServicePort) bool {
	return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
}

// LeadsTo reports whether a Service, which may be nil, selects Pods with labels such as "app=web,tier=front". It assumes so where
// the labels are unknown.
func LeadsTo(service *corev1.Service, podLabels string) bool {
	set, _ := labels.ConvertSelectorToLabelsMap(podLabels) // They were written from a valid set.
	return len(set) == 0 || (service != nil && labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(set))
}
