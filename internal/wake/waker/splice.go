package waker

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// splice holds a connection of any protocol but HTTP/1, and then joins it to a Pod.
func (w *Waker) splice(c *client, hasSpoken bool) {
	from := &caller{client: hostOf(c.RemoteAddr().String())}
	if slices.Contains(w.snapshotOf(c.target).info.Ignore, everythingButThePage) {
		from = nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stopWatching := func() (hasSpoken bool) { return false }
	if hasSpoken {
		first, _ := c.reader.Peek(c.reader.Buffered()) // What is buffered cannot fail to be there.
		c.isHTTP2 = bytes.HasPrefix(first, []byte("PRI *"))
	} else {
		stopWatching = watchClient(c, func(bool) { cancel() })
	}
	result := w.connect(ctx, c, wait{from: from})
	if spokeLate := stopWatching(); spokeLate && result.whyNot != "" {
		// A browser opens connections before it has a request for them.
		if w.speaksHTTP1(c) {
			w.receiveHTTP(c)
		} else {
			w.splice(c, true)
		}
		return
	}
	defer c.Close()
	if result.whyNot != "" {
		w.Metrics.count(result.whyNot)
		return
	}
	c.user.Store(from)
	join(whileAssigned{c, w}, c.pod.Load().Conn)
}

var errReassigned = errors.New("the port has passed to another Service")

// whileAssigned is a client whose data is no longer passed on once its port is another Service's. An ingress would add that
// Service's requests to an HTTP/2 connection that a stream has kept open.
type whileAssigned struct {
	*client
	waker *Waker
}

func (c whileAssigned) Read(p []byte) (int, error) {
	n, err := c.client.Read(p)
	if c.waker.isReassigned(c.client) {
		return 0, errReassigned
	}
	return n, err
}

// watchClient calls interrupt as soon as a client sends more or leaves. The function that it returns ends the watch.
func watchClient(c *client, interrupt func(hasSpoken bool)) (stop func() (hasSpoken bool)) {
	result := make(chan error, 1)
	go func() {
		_, err := c.reader.Peek(1)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			interrupt(err == nil)
		}
		result <- err
	}()
	return func() bool {
		_ = c.SetReadDeadline(time.Now())
		defer func() { _ = c.SetReadDeadline(time.Time{}) }()
		return <-result == nil
	}
}

// join copies in both directions until both have ended. A side that has only finished sending can still receive.
func join(client, pod net.Conn) {
	copyAll := func(to, from net.Conn) {
		if _, err := copyInSmallSteps(to, from); err != nil {
			_, _ = to.Close(), from.Close()
		}
		_ = closeWrite(to)
	}
	var answering sync.WaitGroup
	answering.Go(func() { copyAll(client, pod) })
	copyAll(pod, client)
	answering.Wait()
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
