package frontdoor

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// Dial is how the waker's dials to a Service's ready Pods end.
type Dial string

// The ends of a dial. A NetworkPolicy can cause each failure, depending on the network plugin.
const (
	DialSucceeded  Dial = "succeeded"
	DialTimedOut   Dial = "timed-out"
	DialRefused    Dial = "refused"
	DialUnroutable Dial = "unroutable"
)

// DialOf returns the Dial for the error of one, which may be nil.
func DialOf(err error) Dial {
	switch failure, isOfNetwork := errors.AsType[net.Error](err); {
	case err == nil:
		return DialSucceeded
	case isOfNetwork && failure.Timeout():
		return DialTimedOut
	case errors.Is(err, syscall.ECONNREFUSED):
		return DialRefused
	default:
		return DialUnroutable
	}
}

var failureClauses = map[Dial]string{DialTimedOut: "time out", DialRefused: "are refused", DialUnroutable: "find no route"}

// IsFailure is false for a success, and for any text that is no Dial.
func (d Dial) IsFailure() bool { return failureClauses[d] != "" }

// Explain returns the warning for a workload behind a Service whose Pods the waker cannot reach.
func (d Dial) Explain(service string) string {
	return fmt.Sprintf("the waker's dials to the ready Pods of the Service %s %s, so it stays out of that Service while they are ready, "+
		"and sees no use; if a NetworkPolicy keeps it out, set the Helm value waker.allowedClients, and admit it by its label", service, failureClauses[d])
}
