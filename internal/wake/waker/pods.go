package waker

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	dialTimeout = 2 * time.Second
	// checkEvery is the pause between two checks of Pods that could not be reached.
	checkEvery = time.Second
	// Pods count as unreachable once their dials have failed for so long. A refusal gets more time, because an app without a
	// readiness probe is ready before it listens.
	unreachableAfter = 3 * time.Second
	refusingAfter    = 30 * time.Second
)

func (s *service) addPods(slice *discoveryv1.EndpointSlice) {
	for _, pod := range frontdoor.ReadyPods(slice) {
		if s.pods[slice.Name] == nil {
			s.pods[slice.Name] = map[string][]string{}
		}
		for _, port := range slice.Ports {
			name, address := ptr.Deref(port.Name, ""), net.JoinHostPort(pod.Addresses[0], strconv.Itoa(int(ptr.Deref(port.Port, 0))))
			s.pods[slice.Name][name] = append(s.pods[slice.Name][name], address)
		}
	}
}

func (s *service) hasPod() bool { return len(s.ready) > 0 }

// orderPods renews ready, and puts new Pods behind those that it had.
//
// The waker dials the first. A proxy that pins a client to the waker, by a cookie or by its address, has then pinned it to one
// Pod. A hash of the client's address would not do: it moves clients as further Pods get ready, and the address can change.
func (s *service) orderPods() {
	current := map[string]sets.Set[string]{}
	for _, byPort := range s.pods {
		for name, addresses := range byPort {
			current[name] = current[name].Union(sets.New(addresses...))
		}
	}
	former := s.ready
	s.ready = map[string][]string{}
	for name, addresses := range current {
		staying := slices.DeleteFunc(slices.Clone(former[name]), func(address string) bool { return !addresses.Has(address) })
		s.ready[name] = append(staying, sets.List(addresses.Delete(staying...))...)
	}
}

func (w *Waker) dial(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return w.Dial(ctx, "tcp", address)
}

// startChecking runs checkPods, unless that is running already. The caller holds the lock.
func (w *Waker) startChecking(s *service, failingSince time.Time) {
	if !s.isChecked && s.hasPod() {
		s.isChecked = true
		go w.checkPods(s, failingSince)
	}
}

// checkPods dials a Service's Pods for as long as they cannot be reached, or the controller thinks so. The controller takes a waker
// that cannot reach them out of the Service, so no request would show that it can again.
func (w *Waker) checkPods(s *service, failingSince time.Time) {
	for w.life.Err() == nil {
		w.lock.Lock()
		ready := s.ready
		w.lock.Unlock()
		result := w.tryPorts(ready)
		if result == frontdoor.DialSucceeded {
			failingSince = w.Clock.Now()
		}
		if isSettled := w.noteCheck(s, result, w.Clock.Since(failingSince)); isSettled {
			return
		}
		w.pause(w.life, checkEvery, nil)
	}
}

// tryPorts fails if any port is out of reach, but for a refusal only if all refuse: an app need not listen on each.
func (w *Waker) tryPorts(ready map[string][]string) frontdoor.Dial {
	overall := frontdoor.DialRefused
	for _, name := range slices.Sorted(maps.Keys(ready)) {
		switch result := w.tryPods(ready[name]); result {
		case frontdoor.DialSucceeded:
			overall = result
		case frontdoor.DialRefused:
		default:
			return result
		}
	}
	return overall
}

// tryPods tries a second Pod, because the first may be on a node that has just failed.
func (w *Waker) tryPods(addresses []string) (result frontdoor.Dial) {
	for _, address := range addresses[:min(len(addresses), 2)] {
		conn, err := w.dial(w.life, address)
		if result = frontdoor.DialOf(err); err == nil {
			_ = conn.Close()
			break
		}
	}
	return result
}

// noteCheck records the result of a check, and reports it if the controller knows otherwise. It returns true if no further check
// is needed.
func (w *Waker) noteCheck(s *service, result frontdoor.Dial, failedFor time.Duration) (isSettled bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	patience := unreachableAfter
	if result == frontdoor.DialRefused {
		patience = refusingAfter
	}
	isWanted := s.hasPod() && (len(s.wanted) > 0 || s.connections > 0)
	hasSucceeded := result == frontdoor.DialSucceeded
	var failure frontdoor.Dial
	if isWanted && !hasSucceeded && failedFor >= patience {
		failure = result
	}
	if failure != s.failedDial {
		s.failedDial = failure
		s.announceChange()
		w.Log.Info("Dialled the ready Pods", "service", s.name.String(), "result", result)
	}
	isKnownToFail := s.info.FailedDial != ""
	isNews := len(s.wanted) > 0 && ((hasSucceeded && isKnownToFail) || (failure != "" && !isKnownToFail))
	if isNews {
		go w.send(frontdoor.Report{Name: s.name, At: w.Clock.Now(), Dial: result})
	}
	s.isChecked = isWanted && (!hasSucceeded || isNews)
	return !s.isChecked
}
