package waker

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// receiveHTTP gives a connection to net/http. If its first request has to wait for a Pod, it does that here. Inside net/http a
// held request costs several times the memory, in buffers and in stacks, and a burst of them comes on new connections.
func (w *Waker) receiveHTTP(c *client) {
	c.isHTTP.Store(true)
	s := w.snapshotOf(c.target)
	if s.hasPod() {
		w.handOff.give(c)
		return
	}
	switch r, err := c.peekRequest(w.Limits); {
	case c.timedOut.Load():
		_ = c.Close()
	case err == nil && classify(r, s.info.Ignore) == use:
		// Parsing has grown this goroutine's stack, and a new one starts small.
		go w.holdFirstRequest(c, callerOf(r))
	default:
		w.handOff.give(c)
	}
}

// peekRequest parses the request's header, and leaves its bytes to be read again.
func (c *client) peekRequest(limits Limits) (*http.Request, error) {
	// net/http allows a header this much more than it is told to.
	const slack, usualHeader = 4096, 1024
	_ = c.SetReadDeadline(time.Now().Add(limits.Header))
	var read bytes.Buffer
	r, err := http.ReadRequest(bufio.NewReaderSize(io.TeeReader(io.LimitReader(c, int64(limits.HeaderBytes+slack)), &read), usualHeader))
	_ = c.SetReadDeadline(time.Time{})
	if c.readAgain = bytes.Clone(read.Bytes()); err == nil {
		r.RemoteAddr = c.RemoteAddr().String()
	}
	return r, err
}

func (w *Waker) holdFirstRequest(c *client, from caller) {
	ctx, cancel := context.WithCancel(w.life)
	defer cancel()
	stopWatching := watchClient(c, func(hasSpoken bool) {
		if !hasSpoken {
			cancel()
		}
	})
	c.awaited = new(w.connect(ctx, c, wait{from: &from}))
	stopWatching()
	w.handOff.give(c)
}

// handOff is the listener of the HTTP server. It is given the connections that have turned out to speak HTTP/1.
type handOff struct {
	clients chan net.Conn
	closed  chan struct{}
	close   func()
}

func newHandOff() *handOff {
	closed := make(chan struct{})
	return &handOff{clients: make(chan net.Conn), closed: closed, close: sync.OnceFunc(func() { close(closed) })}
}

func (h *handOff) Addr() net.Addr { return &net.TCPAddr{} }

func (h *handOff) Close() error {
	h.close()
	return nil
}

func (h *handOff) give(c *client) {
	select {
	case h.clients <- c:
	case <-h.closed:
		_ = c.Close()
	}
}

func (h *handOff) Accept() (net.Conn, error) {
	select {
	case c := <-h.clients:
		return c, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}
