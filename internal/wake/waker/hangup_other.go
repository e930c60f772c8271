//go:build !linux

package waker

import "net"

// hasHungUp needs Linux, which is where the waker runs. On other systems the binary is there for its commands.
func hasHungUp(net.Conn) bool { return false }
