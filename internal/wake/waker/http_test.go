package waker

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

func TestALargePostArrivesWholeAndIsNotBuffered(t *testing.T) {
	const size, firstPart = 20 << 20, 19 << 20
	body := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	d := sleepingDoor(t)
	conn := d.request("POST /upload", fmt.Sprint("Content-Length: ", size))
	// The rest is sent only once the app has the first part, which a proxy that collected the body would never pass on.
	appHasFirstPart := make(chan struct{})
	go func() {
		_, _ = conn.Write(body[:firstPart])
		<-appHasFirstPart
		_, _ = conn.Write(body[firstPart:])
	}()
	d.awaitHeld(1)
	d.clock.Step(reportEvery)
	d.awaitHeld(1)
	if taken := d.taken.Load(); taken > 8<<10 {
		t.Errorf("the waker has read %d bytes of a request that it holds", taken)
	}

	d.podIsReady(httpApp(t, func(out http.ResponseWriter, r *http.Request) {
		sum := sha256.New()
		_, _ = io.CopyN(sum, r.Body, firstPart-(64<<10))
		close(appHasFirstPart)
		_, _ = io.Copy(sum, r.Body)
		fmt.Fprintf(out, "%x", sum.Sum(nil))
	}))
	replyOn(t, conn).want(http.StatusOK, fmt.Sprintf("%x", sha256.Sum256(body)))
}

func TestWebSocket(t *testing.T) {
	d := sleepingDoor(t)
	config, err := websocket.NewConfig("ws://shop.example/chat", "http://shop.example")
	must(t, err)
	config.Header.Set("Accept", "text/html")
	d.onceHeld(httpApp(t, websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP))
	socket, err := websocket.NewClient(config, d.send(""))
	must(t, err)
	for _, message := range []string{"one", "two"} {
		d.clock.Step(time.Minute)
		var echo string
		must(t, websocket.Message.Send(socket, message))
		must(t, websocket.Message.Receive(socket, &echo))
		equal(t, "echo", echo, message)
		equal(t, "last use", d.lastUse(), d.clock.Now())
	}
	must(t, socket.Close())
	d.awaitIdle()
	d.wantCounted(held, 1)
}

func TestTheAppSeesTheRequestAsItCame(t *testing.T) {
	d := sleepingDoor(t)
	d.podIsReady(httpApp(t, func(out http.ResponseWriter, r *http.Request) {
		r.Header.Del("Connection")
		fmt.Fprint(out, r.Host, " ", r.RequestURI, " ", r.Header)
	}))
	for _, address := range []string{"/", "/a%2Fb|{c}?x=1;y=%zz", "//twice/../x", "/bare?"} {
		got := d.ask("GET "+address, "X-Forwarded-For: 198.51.100.7", "X-Forwarded-Proto: https").body
		equal(t, "what the app saw", got, "shop.example "+address+" map[X-Forwarded-For:[198.51.100.7] X-Forwarded-Proto:[https]]")
	}
}

func TestTheClientSeesTheAnswerAsItCame(t *testing.T) {
	d := sleepingDoor(t)
	d.podIsReady(httpApp(t, func(out http.ResponseWriter, _ *http.Request) {
		out.Header()["Content-Type"] = nil
		out.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		out.WriteHeader(http.StatusTeapot)
		_, _ = io.WriteString(out, "<html>")
	}))
	got := d.ask("GET /").want(http.StatusTeapot, "<html>")
	got.header.Del("Date")
	equal(t, "header", fmt.Sprint(got.header), "map[Content-Length:[6] Set-Cookie:[a=1 b=2]]")
}
