package frontdoor

import (
	"crypto/sha256"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// RequestLabel is on each Lease that reports a request.
	RequestLabel = "offhours/request"

	namespaceAnnotation = "offhours/namespace"
	serviceAnnotation   = "offhours/service"
	clientAnnotation    = "offhours/client"
	agentAnnotation     = "offhours/agent"
	dialAnnotation      = "offhours/dial"
)

// Report is the waker's message to the controller that a request to a Service counts as use, or how its dials to the
// Service's ready Pods end.
type Report struct {
	Name Name
	At   time.Time
	// Client and Agent are a stranger's text.
	Client, Agent string
	// Dial is empty in the Report of a request. One that has it is no use.
	Dial Dial
}

// NewLease returns the Lease by which the waker reports a request, in its own namespace. The controller deletes it once it
// has acted. So the waker needs no right but to create, and a report outlasts a crash of either. A Service has one name
// for its requests and one for its dials, which bounds the Leases while no controller runs.
func NewLease(home string, report Report) *coordinationv1.Lease {
	subject := "request"
	if report.Dial != "" {
		subject = "dial"
	}
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: home, Name: fmt.Sprintf("%s-%.12x", subject, sha256.Sum256([]byte(report.Name.String()))),
			Labels: map[string]string{RequestLabel: "true"},
			Annotations: map[string]string{
				namespaceAnnotation: report.Name.Namespace, serviceAnnotation: report.Name.Service,
				clientAnnotation: report.Client, agentAnnotation: report.Agent, dialAnnotation: string(report.Dial),
			},
		},
		Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: report.At}},
	}
}

// ReportOf is the inverse of NewLease.
func ReportOf(lease *coordinationv1.Lease) Report {
	return Report{
		Name:   Name{Namespace: lease.Annotations[namespaceAnnotation], Service: lease.Annotations[serviceAnnotation]},
		At:     ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time,
		Client: lease.Annotations[clientAnnotation], Agent: lease.Annotations[agentAnnotation], Dial: Dial(lease.Annotations[dialAnnotation]),
	}
}
