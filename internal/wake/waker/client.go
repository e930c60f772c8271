package waker

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const tooSlow = "The request took too long to arrive."

// client is an admitted connection, with its first bytes still to be read.
type client struct {
	net.Conn
	port   int32
	target target
	reader *bufio.Reader
	// readAgain is what has been taken from the reader only to look at it.
	readAgain []byte
	// pod is the client's own connection to a Pod, or nil. No other client shares it.
	pod atomic.Pointer[podConn]
	// user is set while data in either direction counts as use, which report is then told.
	user   atomic.Pointer[caller]
	report func(caller)

	// awaited is how the wait of the first HTTP request has ended, if that waited in the waiting room.
	awaited *waitResult
	// isHTTP, hasAnswer and timedOut let Close send a 408 to an HTTP client that was too slow.
	isHTTP, hasAnswer, timedOut atomic.Bool
	// isHTTP2 means that it has begun with that protocol's preface, without TLS.
	isHTTP2 bool
	// longestPause is how long it may leave an answer unread, or stay once the Pod has hung up.
	longestPause time.Duration
	release      func()
}

func (c *client) Read(p []byte) (int, error) {
	if len(c.readAgain) > 0 {
		n := copy(p, c.readAgain)
		c.readAgain = c.readAgain[n:]
		return n, nil
	}
	n, err := c.reader.Read(p)
	c.timedOut.Store(errors.Is(err, os.ErrDeadlineExceeded))
	if n > 0 {
		c.countAsUse()
	}
	return n, err
}

func (c *client) Write(p []byte) (int, error) {
	c.hasAnswer.Store(true)
	if c.isHTTP.Load() {
		_ = c.SetWriteDeadline(time.Now().Add(c.longestPause))
	}
	c.countAsUse()
	return c.Conn.Write(p)
}

func (c *client) countAsUse() {
	if user := c.user.Load(); user != nil {
		c.report(*user)
	}
}

func (c *client) peek(n int, patience time.Duration) ([]byte, error) {
	_ = c.SetReadDeadline(time.Now().Add(patience))
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	return c.reader.Peek(n)
}

// CloseWrite passes on that the Pod has hung up. The client then has only so long to leave, or idle pools would keep their
// Service at its limit for good.
func (c *client) CloseWrite() error {
	_ = c.SetReadDeadline(time.Now().Add(c.longestPause))
	return closeWrite(c.Conn)
}

func (c *client) Close() error {
	defer c.release()
	c.leavePod()
	if wasTooSlow := c.isHTTP.Load() && c.timedOut.Load(); wasTooSlow && !c.hasAnswer.Swap(true) {
		writeRefusal(c.Conn, http.StatusRequestTimeout, tooSlow)
	}
	return c.Conn.Close()
}

func (c *client) leavePod() {
	if pod := c.pod.Load(); pod != nil {
		_ = pod.Close()
	}
}

func closeWrite(conn net.Conn) error {
	if halves, ok := conn.(interface{ CloseWrite() error }); ok {
		return halves.CloseWrite()
	}
	return conn.Close()
}

// ReadFrom and WriteTo are what io.Copy calls for an upgraded connection, for which it would otherwise keep 64 kB.
func (c *client) ReadFrom(pod io.Reader) (int64, error) { return copyInSmallSteps(c, pod) }
func (c *client) WriteTo(pod io.Writer) (int64, error)  { return copyInSmallSteps(pod, c) }

func copyInSmallSteps(to io.Writer, from io.Reader) (int64, error) {
	buffer := smallBuffers{}.Get()
	defer smallBuffers{}.Put(buffer)
	// The wrappers hide ReadFrom and WriteTo, which would not use the buffer.
	return io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer)
}

// smallBuffers keeps a thousand open answers from taking 32 kB each.
type smallBuffers struct{}

type smallBuffer = [4 << 10]byte

var spareBuffers = sync.Pool{New: func() any { return new(smallBuffer) }}

func (smallBuffers) Get() []byte       { return spareBuffers.Get().(*smallBuffer)[:] }
func (smallBuffers) Put(buffer []byte) { spareBuffers.Put((*smallBuffer)(buffer)) }
