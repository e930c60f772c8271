package frontdoor

import (
	"encoding/json"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const (
	manager        = "offhours"
	infoAnnotation = "offhours/front-door"
	sealAnnotation = "offhours/uid"
	// notForBackups is Velero's label. A slice that is restored leads to a waker that may not be there.
	notForBackups = "velero.io/exclude-from-backup"
	// kubernetesManager keeps the slices that list a Service's own Pods.
	kubernetesManager = "endpointslice-controller.k8s.io"
)

// OurLabels selects the EndpointSlices that offhours has made.
var OurLabels = map[string]string{discoveryv1.LabelManagedBy: manager}

// Info is what the waker must know of a front door. It travels on our EndpointSlice, because the waker may read nothing
// else. The waiting page shows it to strangers.
type Info struct {
	// Ignore is offhours/wake-ignore.
	Ignore []string `json:"ignore,omitempty"`
	// AsleepUntil is set while no request may wake the Service. Zone is the name of its zone.
	AsleepUntil time.Time `json:"asleepUntil,omitzero"`
	Zone        string    `json:"zone,omitempty"`
	// Workloads is those that a request wakes. More counts the rest, if there are too many to list.
	Workloads []Workload `json:"workloads"`
	More      int        `json:"more,omitempty"`
	// ReportEvery is how often the controller wants to hear of use while a Pod is ready.
	ReportEvery time.Duration `json:"reportEvery,omitempty"`
	// FailedDial is set from a waker's report that it cannot reach the ready Pods, until a waker reports that it can. Meanwhile the
	// slice leads to the waker only while no Pod is ready.
	FailedDial Dial `json:"failedDial,omitempty"`
	// LacksPorts means that the waker has too few ports left for the Service, so that the slice has none.
	LacksPorts bool `json:"lacksPorts,omitempty"`
	// AwaitsSuccessor means that no waker is ready, so that the slice still leads to those that have been told to stop.
	AwaitsSuccessor bool `json:"awaitsSuccessor,omitempty"`
}

// Workload is one line of the waiting page.
type Workload struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
}

// Stage is how far a workload is on its way up.
type Stage string

// The stages.
const (
	Asleep   Stage = "asleep"
	Waiting  Stage = "waiting"
	Starting Stage = "starting"
	Ready    Stage = "ready"
	// Off means that a request does not raise the workload: it is parked, or someone has put it to sleep.
	Off Stage = "off"
	// Stuck means that offhours has failed to raise it, or that it is Off although the Service needs its pods.
	Stuck Stage = "stuck"
	// Failing means that it has been raised, and that its Pods cannot start, as with an image that cannot be pulled.
	Failing Stage = "failing"
)

// NewSlice returns our EndpointSlice for a Service, as yet without ports and endpoints. ingress-nginx looks only at slices
// whose names begin with the Service's.
func NewSlice(name Name, info Info) *discoveryv1.EndpointSlice {
	encoded, _ := json.Marshal(info) // An Info holds nothing that can fail to encode.
	return &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{
		Namespace: name.Namespace, Name: name.Service + "-" + manager,
		Labels:      map[string]string{discoveryv1.LabelServiceName: name.Service, discoveryv1.LabelManagedBy: manager, notForBackups: "true"},
		Annotations: map[string]string{infoAnnotation: string(encoded)},
	}}
}

// NameOf returns the Service of any EndpointSlice.
func NameOf(slice *discoveryv1.EndpointSlice) Name {
	return Name{Namespace: slice.Namespace, Service: slice.Labels[discoveryv1.LabelServiceName]}
}

// Seal ties a slice to its UID, so that a copy can be told from it.
func Seal(slice *discoveryv1.EndpointSlice, uid types.UID) {
	slice.Annotations[sealAnnotation] = string(uid)
}

// IsSealed reports whether a slice has been given to Seal. One of ours has been by the time that it has endpoints.
func IsSealed(slice *discoveryv1.EndpointSlice) bool {
	_, isSealed := slice.Annotations[sealAnnotation]
	return isSealed
}

// IsCopy reports whether an EndpointSlice is a copy of one of ours, as from a backup. Its ports and addresses are those of another
// Service, or of another cluster.
func IsCopy(slice *discoveryv1.EndpointSlice) bool {
	return looksLikeOurs(slice) && IsSealed(slice) && types.UID(slice.Annotations[sealAnnotation]) != slice.UID
}

// IsOurs reports whether the controller has made an EndpointSlice.
func IsOurs(slice *discoveryv1.EndpointSlice) bool { return looksLikeOurs(slice) && !IsCopy(slice) }

func looksLikeOurs(slice *discoveryv1.EndpointSlice) bool {
	return slice.Labels[discoveryv1.LabelManagedBy] == manager && slice.Name == NameOf(slice).Service+"-"+manager
}

// InfoOf returns the Info on one of our EndpointSlices. It is zero if that is unreadable.
func InfoOf(slice *discoveryv1.EndpointSlice) (info Info) {
	if json.Unmarshal([]byte(slice.Annotations[infoAnnotation]), &info) != nil {
		return Info{}
	}
	return info
}

// ReadyEndpoints returns the endpoints that may be given new connections.
func ReadyEndpoints(slice *discoveryv1.EndpointSlice) []discoveryv1.Endpoint {
	return slices.DeleteFunc(slices.Clone(slice.Endpoints), func(e discoveryv1.Endpoint) bool {
		// With publishNotReadyAddresses, Ready is always true, so the other two conditions decide.
		isReady := ptr.Deref(e.Conditions.Ready, true) && ptr.Deref(e.Conditions.Serving, true)
		return !isReady || ptr.Deref(e.Conditions.Terminating, false) || len(e.Addresses) == 0
	})
}

// ReadyPods is ReadyEndpoints for the Service's own Pods, as Kubernetes lists them. Any other slice has none, because its
// addresses could be anything that its writer chose.
func ReadyPods(slice *discoveryv1.EndpointSlice) []discoveryv1.Endpoint {
	if slice.Labels[discoveryv1.LabelManagedBy] != kubernetesManager || slice.AddressType == discoveryv1.AddressTypeFQDN {
		return nil
	}
	return slices.DeleteFunc(ReadyEndpoints(slice), func(e discoveryv1.Endpoint) bool {
		return e.TargetRef != nil && e.TargetRef.Namespace != "" && e.TargetRef.Namespace != slice.Namespace
	})
}
