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
	join(c, c.pod.Load().Conn)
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
func join(c *client, pod net.Conn) {
	copyAll := func(to, from net.Conn) {
		if _, err := copyInSmallSteps(to, from); err != nil {
			_, _ = to.Close(), from.Close()
		}
		_ = closeWrite(to)
	}
	var answering sync.WaitGroup
	answering.Go(func() { copyAll(c, pod) })
	copyAll(pod, c)
	answering.Wait()
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
