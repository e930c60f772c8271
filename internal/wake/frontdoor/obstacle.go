package frontdoor

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// Obstacle is why requests to a Service cannot reach the waker.
type Obstacle int

// The obstacles.
const (
	NoObstacle Obstacle = iota
	// NoWaker applies to every Service while the waker is not installed, and WakerIsDown while none of its Pods is ready.
	NoWaker
	WakerIsDown
	NotInCluster
	// NotInFiles is NotInCluster for manifests, which may be only a part of what is applied.
	NotInFiles
	ExternalName
	Headless
	NoSelector
	LocalTraffic
	NoTCPPort
	NoPortLeft
)

// ObstacleOf returns what in a Service keeps its requests from the waker. service is nil if there is none.
func ObstacleOf(service *corev1.Service) Obstacle {
	switch {
	case service == nil:
		return NotInCluster
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return ExternalName
	case service.Spec.ClusterIP == corev1.ClusterIPNone:
		return Headless
	case len(service.Spec.Selector) == 0:
		return NoSelector
	case hasLocalPolicy(service.Spec):
		return LocalTraffic
	case !slices.ContainsFunc(service.Spec.Ports, IsTCP):
		return NoTCPPort
	default:
		return NoObstacle
	}
}

func hasLocalPolicy(spec corev1.ServiceSpec) bool {
	return spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal ||
		ptr.Deref(spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
}

var obstacleClauses = map[Obstacle]string{
	NotInCluster: "does not exist",
	NotInFiles:   "is not in the input",
	ExternalName: "is an ExternalName, and so has no endpoints",
	Headless:     "is headless, so that its clients dial pods directly",
	NoSelector:   "has no selector, and so no pods of its own",
	LocalTraffic: "has a Local traffic policy, and so reaches only its own node",
	NoTCPPort:    "has no TCP port; the waker cannot hold UDP or SCTP",
	NoPortLeft: fmt.Sprintf("needs more ports than the waker has left, out of %d for a namespace and %d in all",
		MostPortsOfANamespace, LastPort-FirstPort+1),
}

// Explain returns the warning for a workload whose offhours/wake-on names the Service. It is empty for NoObstacle.
func (o Obstacle) Explain(service string) string {
	switch o {
	case NoObstacle:
		return ""
	case NoWaker:
		return "no request will wake it, as the waker or its rights are not installed; its schedule still holds; " +
			"to turn the waker on, apply manifests/waker.yaml, or set the Helm value waker.enabled"
	case WakerIsDown:
		return "no request will wake it, as no waker is ready; its schedule still holds; see the Pods of the Deployment " + WakerName
	default:
		return fmt.Sprintf("offhours/wake-on names the Service %s, which %s; no request to it wakes anything", service, obstacleClauses[o])
	}
}

// ExplainCopy returns the warning for a slice that IsCopy. The controller deletes those only where the waker is installed.
func ExplainCopy(slice *discoveryv1.EndpointSlice) string {
	return fmt.Sprintf("a share of the requests to the Service %s go astray, as a backup has restored a waker's address from elsewhere; "+
		"to mend it: kubectl delete endpointslice %s -n %s", NameOf(slice).Service, slice.Name, slice.Namespace)
}
