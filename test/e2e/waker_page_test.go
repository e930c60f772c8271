package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestTheWaitingPage(t *testing.T) {
	t.Parallel()
	inEachBrowser(t, func(t *testing.T, b tab) {
		for _, visit := range []struct {
			name string
			run  func(*testing.T, tab)
		}{
			{"an invitation is spent once", visitWithAnInvitation},
			{"a form that is sent again is one order", visitSendsAFormTwice},
			{"an open tab fetches HTML", visitFetchesHTML},
			{"the app is slow, and answers 503", visitMeetsTheAppsOwnFailure},
			{"a service worker has it cached", visitWithAServiceWorker},
			{"the waker is away", visitWhileTheWakerIsAway},
			{"the ingress answers OPTIONS itself", visitBehindCORS},
			{"no JavaScript", visitWithoutScripts},
			{"it fails, and the tab is forgotten", visitIsForgotten},
			{"it was put to sleep", visitWhilePutToSleep},
		} {
			t.Run(visit.name, func(t *testing.T) {
				b := tab{b.Tab, t}
				defer b.open("about:blank")
				visit.run(t, b)
			})
		}
	})
}

func greet(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, appSays)
}

// This app would spend the token on any method. The ingress prefers the Pod from the moment at which it is ready.
func visitWithAnInvitation(t *testing.T, b tab) {
	const asked = "/invite/%3Cb%3E?state=1&next=%2F"
	s := newShop(t, greet)
	b.open(s.url + asked + "#part")
	b.shows("body", "Waking shop", "the last request that offhours saw", "/invite/<b>", "!Wake it up")
	s.waitForWake()
	s.webIs(frontdoor.Starting)
	b.shows("body", "web Starting")
	s.waitForOpen(http.MethodOptions, 1)
	s.routes(s.toApp)
	s.podIsReady(true)
	b.waitFor("document.body.innerText + location.hash", appSays+"#part")
	s.appHasSeen("GET " + asked)
}

func visitSendsAFormTwice(t *testing.T, b tab) {
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		// Firefox does not send the same form again while it waits.
		const form = `<form method="post" action="/order" target="result"><input name="item" value="1"><button>Order</button></form>`
		fmt.Fprint(w, form, form, form, `<iframe name="result"></iframe>`, r.Method)
	})
	s.podIsReady(true)
	b.open(s.url)
	s.podIsReady(false)
	for try := range 3 {
		b.click(fmt.Sprintf("form:nth-of-type(%d) button", try+1))
		s.atIngress.waitFor(t, "POST ", try+1)
	}
	// A browser gives up a navigation for the next, and the ingress then closes its connection.
	s.waitForOpen(http.MethodPost, 1)
	s.podIsReady(true)
	b.waitFor("frames[0].document.body.innerText", "POST")
	s.appHasSeen("GET /", "POST /order")
}

func visitFetchesHTML(t *testing.T, b tab) {
	s := newShop(t, greet)
	s.routes(s.toApp)
	b.open(s.url)
	s.routes(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/frame" {
			s.toWaker(w, r)
		}
	})
	_, err := b.Evaluate(`void fetch('/frame', {headers: {Accept: 'text/html, application/xhtml+xml'}, referrerPolicy: 'no-referrer'})
		.then(async (reply) => document.title = reply.status + ' ' + await reply.text())`)
	must(t, err)
	s.waitForWake()
	s.podIsReady(true)
	b.waitFor("document.title", "200 "+appSays)
}

func visitMeetsTheAppsOwnFailure(t *testing.T, b tab) {
	s := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1500 * time.Millisecond) // The page would have asked again by now.
		http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
	})
	b.open(s.url + "/report")
	s.waitForWake()
	s.podIsReady(true)
	b.shows("body", "down for maintenance")
	s.appHasSeen("GET /report")
}

// The worker asks the network for a navigation, and its cache for all else.
func visitWithAServiceWorker(t *testing.T, b tab) {
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/worker.js" {
			greet(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `
			oninstall = (event) => event.waitUntil(caches.open('app').then((cache) => cache.add('/')));
			onfetch = (event) => event.respondWith(event.request.mode === 'navigate' ? fetch(event.request)
				: caches.match(event.request).then((cached) => cached ?? fetch(event.request)));`)
	})
	s.routes(s.toApp)
	b.open(s.url)
	b.waitFor(`navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready).then(({active}) => active.state)`, "activated")
	s.routes(s.toWaker)
	s.webIs(frontdoor.Starting)
	b.open(s.url + "/")
	s.atIngress.waitFor(t, "OPTIONS wake", 2)
	b.waitFor("Boolean(navigator.serviceWorker.controller) + ' ' + performance.getEntriesByType('navigation')[0].type + ' ' + document.title", "true", "!reload", "Waking shop")
	s.podIsReady(true)
	b.shows("body", appSays)
}

func visitWhileTheWakerIsAway(t *testing.T, b tab) {
	s := newShop(t, greet)
	b.open(s.url)
	s.waitForWake()
	var refused record
	s.routes(func(w http.ResponseWriter, r *http.Request) {
		refused.add(r.Method)
		http.NotFound(w, r)
	})
	s.webIs(frontdoor.Starting)
	refused.waitFor(t, http.MethodOptions, 2)
	s.routes(s.toWaker)
	s.podIsReady(true)
	b.shows("body", appSays)
	s.appHasSeen("GET /")
}

func visitBehindCORS(t *testing.T, b tab) {
	s := newShop(t, greet)
	s.routes(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		s.toWaker(w, r)
	})
	// The page replaces itself before it has loaded, which a browser's driver takes for a failure.
	_, err := b.Evaluate(fmt.Sprintf("void setTimeout(() => location.assign(%q))", s.url+"/orders?a=1#part"))
	must(t, err)
	s.waitForWake()
	s.podIsReady(true)
	b.waitFor("document.body.innerText + location.hash", appSays+"#part")
	s.appHasSeen("GET /orders?a=1")
}

// A sandbox turns scripts off in the same way in each browser, and leaves them on for the test.
func visitWithoutScripts(t *testing.T, b tab) {
	s := newShop(t, greet)
	s.routes(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/orders" {
			fmt.Fprint(w, `<iframe sandbox="allow-forms allow-same-origin" src="/orders?a=b%20c#part" width="800" height="700"></iframe>`)
			return
		}
		s.toWaker(w, r)
	})
	b.open(s.url)
	b.waitFor("frames[0].document.body.innerText", "shop is asleep", "Wake it up")
	_, err := b.Evaluate("frames[0].document.querySelector('button').click()")
	must(t, err)
	s.waitForWake()
	s.podIsReady(true)
	b.waitFor("frames[0].document.body.innerText + frames[0].location.hash", appSays+"#part")
	s.appHasSeen("GET /orders?a=b%20c")
}

func visitIsForgotten(t *testing.T, b tab) {
	s := newShop(t, greet)
	b.open(s.url)
	s.waitForWake()
	s.webIs(frontdoor.Failing)
	b.shows("body", "shop is failing", "web Failing", "kubectl offhours status web -n shop")
	s.atIngress.waitFor(t, "OPTIONS watch", 1)
	wakes := s.atIngress.count("OPTIONS wake")
	s.webIs(frontdoor.Asleep)
	b.shows("body", "shop is asleep", "Wake it up", "!kubectl")
	s.atIngress.waitFor(t, "OPTIONS watch", 2)
	if more := s.atIngress.count("OPTIONS wake") - wakes; more > 0 {
		t.Errorf("the tab has asked for a wake %d more times", more)
	}
	b.click("button")
	b.shows("body", "Waking shop")
	s.podIsReady(true)
	b.shows("body", appSays)
	s.appHasSeen("GET /")
}

func visitWhilePutToSleep(t *testing.T, b tab) {
	s := newShop(t, greet)
	// No browser's zone is off by these 17 minutes.
	until := in(48 * time.Hour).In(time.FixedZone("", 17*60))
	s.publish(frontdoor.Info{AsleepUntil: until, Zone: "Far/Away"})
	onItsClock, err := b.Evaluate(fmt.Sprintf(`new Date(%d).toLocaleTimeString([], {hour: 'numeric', minute: '2-digit'}).replace(/\s+/g, ' ')`, until.UnixMilli()))
	must(t, err)
	b.open(s.url)
	b.shows("body", "Someone has put it to sleep until", onItsClock, "!Far/Away", "kubectl offhours wake --all -n shop", "!Wake it up")
	s.webIs(frontdoor.Starting)
	s.podIsReady(true)
	b.shows("body", appSays)
}
