package view

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// FrontDoors is what a command can see of wake on request. In the zero value nothing is known, and so nothing is wrong.
type FrontDoors struct {
	// Services is nil if they could not be read.
	Services map[frontdoor.Name]*corev1.Service
	// Slices is the EndpointSlices of ours. It is nil if they could not be read. Copies has, by namespace, those from a backup.
	Slices map[frontdoor.Name]*discoveryv1.EndpointSlice
	Copies map[string][]*discoveryv1.EndpointSlice
	// Exposed has, by namespace, the Services that an Ingress or an HTTPRoute leads to. There may be more unless HasAllRoutes.
	Exposed      map[string][]string
	HasAllRoutes bool
}

// of returns what is known of a workload's Services.
func (f FrontDoors) of(g workload.Gathered) (known decide.FrontDoors) {
	for _, copied := range f.Copies[g.Ref.Namespace] {
		if service := f.Services[frontdoor.NameOf(copied)]; service == nil || frontdoor.LeadsTo(service, g.Object.PodLabels) {
			known.Hazards = append(known.Hazards, frontdoor.ExplainCopy(copied))
		}
	}
	slices.Sort(known.Hazards)
	if f.Services == nil {
		return known
	}
	known.Exposed = f.Exposed[g.Ref.Namespace]
	known.IsExposedKnown = f.HasAllRoutes || len(known.Exposed) > 0
	for _, service := range policy.WithExposed(g.Policy.WakeOn, known.Exposed) {
		name := frontdoor.Name{Namespace: g.Ref.Namespace, Service: service}
		if obstacle := cmp.Or(frontdoor.ObstacleOf(f.Services[name]), f.obstacleOfSlice(name, g.State)); obstacle != frontdoor.NoObstacle {
			known.Problems = append(known.Problems, obstacle.Explain(service))
		}
		if slice := f.Slices[name]; slice != nil && frontdoor.LeadsTo(f.Services[name], g.Object.PodLabels) {
			if dial := frontdoor.InfoOf(slice).FailedDial; dial.IsFailure() {
				known.Hazards = append(known.Hazards, dial.Explain(service))
			}
		}
	}
	return known
}

// obstacleOfSlice reads how the waker is from a Service's slice. The waker itself is out of most people's sight, but a sleeping
// workload's Service leads to it whenever it is ready.
func (f FrontDoors) obstacleOfSlice(name frontdoor.Name, state decide.State) frontdoor.Obstacle {
	mustLeadToWaker := f.Slices != nil && state.Phase == decide.Asleep && state.Override == 0
	switch slice := f.Slices[name]; {
	case slice != nil && frontdoor.InfoOf(slice).LacksPorts:
		return frontdoor.NoPortLeft
	case !mustLeadToWaker:
		return frontdoor.NoObstacle
	case slice == nil:
		return frontdoor.NoWaker
	case len(slice.Endpoints) == 0 && frontdoor.InfoOf(slice).FailedDial == "":
		return frontdoor.WakerIsDown
	default:
		return frontdoor.NoObstacle
	}
}

// mayWaitForWaker reports whether a sleep may still be waiting for the waker to join its Services. Only the controller
// knows for sure.
func (s *Snapshot) mayWaitForWaker(in decide.Input, d decide.Decision) bool {
	isFresh := s.Now.Sub(d.Due) < decide.LongestWakerWait+time.Second
	return d.Change == decide.Sleep && len(in.Policy.WakeOn) > 0 && isFresh
}
