package waker

import (
	"net"
	"slices"
	"strings"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// portLingers is how long a port still serves a Service whose slice has gone, because proxies lag behind that.
const portLingers = time.Minute

// listenAgain is the pause after a port could not be opened, as when the process is out of file descriptors.
const listenAgain = 5 * time.Second

// service is what the EndpointSlices say of one Service. The Waker's lock guards it.
type service struct {
	name frontdoor.Name
	info frontdoor.Info
	// wanted is the ports that our slice gives it. It is empty once that has gone.
	wanted map[int32]target
	// pods has, for each of Kubernetes' own slices, the addresses of the ready Pods by the name of the port.
	pods map[string]map[string][]string
	// ready has the same addresses by the name of the port alone. The Pod that has been ready longest comes first.
	ready map[string][]string
	// changed is closed and replaced at each change.
	changed chan struct{}

	connections int
	// wakingSince is zero unless the Service is waiting for a Pod. reported is when use was last reported.
	wakingSince, reported time.Time
	// failedDial is set while the ready Pods cannot be reached. isChecked means that checkPods is running.
	failedDial frontdoor.Dial
	isChecked  bool
}

// target is one port of one Service.
type target struct {
	*service
	portName string
	// clientSpeaksFirst means that a client which stays silent is not waiting for the server.
	clientSpeaksFirst bool
}

// port is one that the Waker listens on.
type port struct {
	listener net.Listener
	target   target
	// unwantedSince is zero while a slice gives the port to the target's Service.
	unwantedSince time.Time
	// rivals is the other Services whose slices name the port. Proxies may follow a rival's slice until rivalLingersUntil.
	rivals            sets.Set[frontdoor.Name]
	rivalLingersUntil time.Time
}

// sliceLabels is what an EndpointSlice's labels said when it was last seen.
type sliceLabels struct {
	service frontdoor.Name
	isOurs  bool
}

// SliceChanged updates the ports and the Pods' addresses. It must be called for each change of any EndpointSlice.
func (w *Waker) SliceChanged(slice *discoveryv1.EndpointSlice, exists bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	key := types.NamespacedName{Namespace: slice.Namespace, Name: slice.Name}
	current := sliceLabels{frontdoor.NameOf(slice), frontdoor.IsOurs(slice)}
	// Labels can be edited, and a Pod's address that stayed under the old ones could pass to another namespace.
	if former, isKnown := w.labels[key]; isKnown && former != current {
		w.indexSlice(slice, former, false)
	}
	if w.labels[key] = current; !exists {
		delete(w.labels, key)
	}
	w.indexSlice(slice, current, exists)
}

func (w *Waker) indexSlice(slice *discoveryv1.EndpointSlice, under sliceLabels, exists bool) {
	name := under.service
	s := w.services[name]
	if s == nil {
		s = &service{name: name, pods: map[string]map[string][]string{}, changed: make(chan struct{})}
		w.services[name] = s
	}
	if delete(s.pods, slice.Name); exists {
		s.addPods(slice)
	}
	s.orderPods()
	if under.isOurs {
		w.ourSliceChanged(s, slice, exists)
	}
	s.timeTheWake(w.Clock.Now())
	if s.info.FailedDial != "" {
		w.startChecking(s, w.Clock.Now())
	}
	s.announceChange()
	w.forgetIfUnused(s)
}

func (s *service) announceChange() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// timeTheWake keeps wakingSince by what the slices say, so that all wakers agree on it, whichever of them has seen the request.
func (s *service) timeTheWake(now time.Time) {
	switch {
	case len(s.wanted) == 0, s.hasPod(), now.Before(s.info.AsleepUntil):
		s.wakingSince = time.Time{}
	case s.wakingSince.IsZero() && !isAsleep(s.info):
		s.wakingSince = now
	}
}

func (w *Waker) ourSliceChanged(s *service, slice *discoveryv1.EndpointSlice, exists bool) {
	before := s.wanted
	s.wanted = map[int32]target{}
	if exists {
		wasAsleep := isAsleep(s.info)
		if s.info = frontdoor.InfoOf(slice); wasAsleep != isAsleep(s.info) {
			s.wakingSince, s.reported = time.Time{}, time.Time{}
		}
		for _, p := range slice.Ports {
			s.wanted[ptr.Deref(p.Port, 0)] = target{s, ptr.Deref(p.Name, ""), isForWeb(p)}
		}
	} else {
		s.info = frontdoor.Info{Ignore: s.info.Ignore, ReportEvery: s.info.ReportEvery}
	}
	for _, ports := range []map[int32]target{before, s.wanted} {
		for number := range ports {
			w.syncPort(number, s)
		}
	}
}

// isForWeb reports whether a port's appProtocol, or else its name, is that of a protocol in which the client speaks first.
func isForWeb(p discoveryv1.EndpointPort) bool {
	protocol := strings.TrimPrefix(ptr.Deref(p.AppProtocol, ptr.Deref(p.Name, "")), "kubernetes.io/")
	return slices.ContainsFunc([]string{"http", "grpc", "h2c", "ws", "web"}, func(prefix string) bool { return strings.HasPrefix(protocol, prefix) })
}

// syncPort opens a port that a Service wants, and lets one linger that it no longer wants. A port stays with its Service
// until it has lingered.
func (w *Waker) syncPort(number int32, s *service) {
	target, isWanted := s.wanted[number]
	p := w.ports[number]
	switch {
	case p == nil && isWanted:
		w.openPort(number, target)
	case p == nil:
	case p.target.service != s:
		p.noteRival(s.name, isWanted, w.Clock.Now())
	case isWanted:
		p.target, p.unwantedSince = target, time.Time{}
	case p.unwantedSince.IsZero():
		since := w.Clock.Now()
		p.unwantedSince = since
		w.Clock.AfterFunc(portLingers, func() { go w.retirePort(number, since) })
	}
}

func (p *port) noteRival(name frontdoor.Name, wantsPort bool, now time.Time) {
	switch {
	case wantsPort:
		p.rivals.Insert(name)
	case p.rivals.Has(name):
		p.rivals.Delete(name)
		p.rivalLingersUntil = now.Add(portLingers)
	}
}

func (w *Waker) openPort(number int32, target target) {
	if number < frontdoor.FirstPort || number > frontdoor.LastPort {
		return
	}
	listener, err := w.Listen(number)
	if err != nil {
		w.Log.Error(err, "Cannot listen for a Service; trying again", "service", target.name.String(), "port", number)
		w.Clock.AfterFunc(listenAgain, func() { go w.retryPort(number, target.service) })
		return
	}
	w.ports[number] = &port{listener: listener, target: target, rivals: sets.New[frontdoor.Name]()}
	go w.accept(number, listener)
}

func (w *Waker) retryPort(number int32, s *service) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.syncPort(number, s)
}

// retirePort closes a port that has lingered, and hands it to a Service that has been waiting for it.
func (w *Waker) retirePort(number int32, unwantedSince time.Time) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if p := w.ports[number]; p == nil || !p.unwantedSince.Equal(unwantedSince) {
		return
	}
	w.closePort(number)
	for _, s := range w.services {
		w.syncPort(number, s)
	}
}

func (w *Waker) closePort(number int32) {
	p := w.ports[number]
	_ = p.listener.Close()
	delete(w.ports, number)
	w.forgetIfUnused(p.target.service)
}

// targetOf returns whom a port serves. It returns false while proxies may lead two Services there, because one's
// requests would otherwise reach the other's Pods.
func (w *Waker) targetOf(number int32) (target, bool) {
	p := w.ports[number]
	if p == nil {
		return target{}, false
	}
	if isDisputed := len(p.rivals) > 0 || w.Clock.Now().Before(p.rivalLingersUntil); isDisputed {
		return target{}, false
	}
	return p.target, true
}

// isReassigned reports whether a connection's port has passed to another Service, or is about to. An ingress keeps its
// connections by address, and would send that Service's requests on this one.
func (w *Waker) isReassigned(c *client) bool {
	w.lock.Lock()
	defer w.lock.Unlock()
	now, _ := w.targetOf(c.port)
	return w.ports[c.port] != nil && (now.service != c.target.service || now.portName != c.target.portName)
}

func (w *Waker) forgetIfUnused(s *service) {
	if len(s.pods) > 0 || len(s.wanted) > 0 || s.connections > 0 {
		return
	}
	for _, p := range w.ports {
		if p.target.service == s {
			return
		}
	}
	delete(w.services, s.name)
}
