package waker

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestOfFiveTriesOnlyTheOneWhoseClientWaitsIsDelivered(t *testing.T) {
	for _, isKeptAlive := range []bool{false, true} {
		d := sleepingDoor(t)
		var conn duplex
		for try := range 5 {
			if conn != nil {
				must(t, conn.Close())
			}
			if conn = d.send(""); isKeptAlive {
				d.askOn(conn, "GET /robots.txt")
			}
			fmt.Fprint(conn, requestText(fmt.Sprint("POST /", try), "Content-Length: 20000"), strings.Repeat("a", 20000))
			d.awaitHeld(1)
		}
		orders := make(chan string, 5)
		d.podIsReady(httpApp(t, func(_ http.ResponseWriter, r *http.Request) { orders <- r.URL.Path }))
		replyOn(t, conn).want(http.StatusOK)
		must(t, conn.Close())
		d.awaitIdle()
		equal(t, "dials", len(d.dials()), 1)
		equal(t, "order", receive(t, orders), "/4")
		d.wantCounted(abandoned, 4)
	}
}

func TestAnHTTP2RequestWhoseClientHasLeftIsDropped(t *testing.T) {
	d := sleepingDoor(t)
	conn := d.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nan order")
	d.awaitHeld(1)
	must(t, conn.Close())
	d.podIsReady(loopback(t))
	d.awaitIdle()
	equal(t, "dials", len(d.dials()), 0)
	d.wantCounted(abandoned, 1)
}

// The kernel takes only a part of this body while it is held, and the client's leaving comes behind the rest.
func TestALargeUploadWhoseClientHasLeftNeverEnds(t *testing.T) {
	const size = 400 << 10
	d := sleepingDoor(t)
	conn := d.request("POST /", fmt.Sprint("Content-Length: ", size))
	must(t, conn.(*net.TCPConn).SetWriteBuffer(2*size))
	d.awaitHeld(1)
	_, err := conn.Write(make([]byte, size))
	must(t, err)
	must(t, conn.Close())
	ends := make(chan error, 1)
	d.podIsReady(httpApp(t, func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		ends <- err
	}))
	equal(t, "end of the body", receive(t, ends), io.ErrUnexpectedEOF)
}
