package waker

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// hasHungUp asks the kernel whether the other side has closed. A read would tell only after all that was sent before.
func hasHungUp(conn net.Conn) (hasClosed bool) {
	socket, isSocket := conn.(syscall.Conn)
	if !isSocket {
		return false
	}
	raw, err := socket.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			asked := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
			_, _ = unix.Poll(asked, 0) // After an error, no event is set.
			hasClosed = asked[0].Revents != 0
		})
	}
	return hasClosed || err != nil
}
