package frontdoor

import (
	"context"
	"net"
	"os"
	"syscall"
	"testing"
)

func TestDialOf(t *testing.T) {
	failed := func(cause error) error { return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", cause)} }
	for err, want := range map[error]Dial{
		nil: DialSucceeded, context.DeadlineExceeded: DialTimedOut, failed(syscall.ETIMEDOUT): DialTimedOut,
		failed(syscall.ECONNREFUSED): DialRefused, failed(syscall.EHOSTUNREACH): DialUnroutable,
	} {
		if got := DialOf(err); got != want {
			t.Errorf("%v is %q, want %q", err, got, want)
		}
	}
}
