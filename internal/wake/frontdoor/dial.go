package frontdoor

import (
	"errors"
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
