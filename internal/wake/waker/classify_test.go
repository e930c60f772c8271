package waker

import (
	"bufio"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func ignoring(items ...string) frontdoor.Info {
	return frontdoor.Info{Ignore: items, Workloads: asleep.Workloads}
}

func TestWhatIsNotUseWakesNothingAndRenewsNothing(t *testing.T) {
	const googlebot = "User-Agent: Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	for _, c := range []struct {
		name      string
		ignore    []string
		request   []string
		isHealthy bool
	}{
		{name: "a probe", request: []string{"GET /", "User-Agent: kube-probe/1.37"}, isHealthy: true},
		{name: "a load balancer", request: []string{"GET /", "User-Agent: ELB-HealthChecker/2.0"}, isHealthy: true},
		{name: "Prometheus", request: []string{"GET /metrics", "User-Agent: Prometheus/3.5.0"}, isHealthy: true},
		{name: "another scraper", request: []string{"GET /metrics", "X-Prometheus-Scrape-Timeout-Seconds: 10"}, isHealthy: true},
		{name: "a scraper that pushes data", request: []string{"POST /api/v1/write", "User-Agent: Prometheus/3.5.0"}},
		{name: "a monitor", request: []string{"GET /", "User-Agent: Uptime-Kuma/1.23"}},
		{name: "a crawler", request: []string{"GET /", googlebot, fromBrowser}},
		{name: "a crawler that runs the page", request: []string{"GET /", googlebot, fromPage}},
		{name: "a crawler that presses the button", request: []string{"GET /?offhours-wake=", googlebot}},
		{name: "robots.txt", request: []string{"GET /robots.txt"}},
		{name: "an ignored path", ignore: []string{"/healthz"}, request: []string{"GET /healthz/deep"}},
		{name: "an ignored agent", ignore: []string{"MyMonitor"}, request: []string{"GET /", "User-Agent: the mymonitor/2"}},
		{name: "a script under *", ignore: []string{"*"}, request: []string{"POST /", "User-Agent: curl/8"}},
		{name: "a probe under *", ignore: []string{"*"}, request: []string{"GET /", "User-Agent: kube-probe/1.37"}, isHealthy: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := sleepingDoor(t)
			d.publish(ignoring(c.ignore...))
			if got := d.ask(c.request[0], c.request[1:]...); c.isHealthy {
				equal(t, "body", got.want(http.StatusOK).body, "")
				d.wantCounted(healthy, 1)
			} else {
				got.want(http.StatusServiceUnavailable, "Requests of this kind do not wake it.")
				d.wantCounted(ignored, 1)
			}
			d.podIsReady(appSaying(t, "the app"))
			d.ask(c.request[0], c.request[1:]...).want(http.StatusOK, "the app")
			d.wantNoReport()
		})
	}
}

func TestUseRenewsAnEnvironmentThatIsAwake(t *testing.T) {
	for _, c := range []struct {
		name    string
		ignore  []string
		request []string
	}{
		{name: "a script", request: []string{"GET /", "User-Agent: curl/8"}},
		{name: "a webhook", request: []string{"POST /hook", "User-Agent: GitHub-Hookshot/1"}},
		{name: "a browser", request: []string{"GET /", fromBrowser}},
		{name: "beside an ignored path", ignore: []string{"/healthz"}, request: []string{"GET /api/healthz"}},
		{name: "a browser under *", ignore: []string{"*"}, request: []string{"GET /", fromBrowser}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := sleepingDoor(t)
			d.publish(ignoring(c.ignore...))
			d.podIsReady(appSaying(t, "the app"))
			d.ask(c.request[0], c.request[1:]...).want(http.StatusOK, "the app")
			equal(t, "reported Service", receive(t, d.reports).Name, d.name)
		})
	}
}

func TestAScriptsFetchOfHTMLIsHeldAndANavigationGetsThePage(t *testing.T) {
	const language, navigation = "Accept-Language: en", "Upgrade-Insecure-Requests: 1"
	for _, c := range []struct {
		name    string
		headers []string
		want    purpose
	}{
		{"a navigation over HTTPS", []string{fromBrowser, language, navigation, "Sec-Fetch-Mode: navigate"}, pageView},
		{"a navigation over HTTP", []string{fromBrowser, language, navigation, "Referer: http://shop.example/"}, pageView},
		{"a navigation through a service worker", []string{fromBrowser, language, navigation, "Sec-Fetch-Mode: same-origin"}, pageView},
		{"an unknown crawler", []string{fromBrowser}, pageView},
		{"Turbo over HTTPS", []string{"Accept: text/html, application/xhtml+xml", language, "Sec-Fetch-Mode: cors"}, use},
		{"Turbo over HTTP", []string{"Accept: text/html, application/xhtml+xml", language}, use},
		{"jQuery", []string{"Accept: text/html, */*; q=0.01", "X-Requested-With: XMLHttpRequest"}, use},
	} {
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(requestText("GET /", c.headers...))))
		must(t, err)
		equal(t, c.name, classify(r, nil), c.want)
		if c.want == use {
			c.want = monitoring
		}
		equal(t, c.name+" under *", classify(r, []string{"*"}), c.want)
	}
}

func TestUnderAStarOnlyThePageWakes(t *testing.T) {
	d := sleepingDoor(t)
	d.publish(ignoring("*"))
	equal(t, "answer in another protocol", readAll(t, d.send("\x16\x03\x01")), "")
	d.ask("GET /", fromBrowser).want(http.StatusServiceUnavailable, "shop is asleep")
	d.wantNoReport()
	d.ask("GET /", fromPage).want(http.StatusOK, "Waking shop")
	equal(t, "reported Service", receive(t, d.reports).Name, d.name)
}

func TestAMonitorIsNotHeldForAPodThatHasGone(t *testing.T) {
	d := sleepingDoor(t)
	pods := d.podSlice(loopback(t))
	d.failDials(syscall.ECONNREFUSED)
	d.SliceChanged(pods, true)
	conn := d.request("GET /robots.txt")
	d.awaitHeld(1)
	d.SliceChanged(pods, false)
	replyOn(t, conn).want(http.StatusServiceUnavailable, "do not wake it")
	d.wantNoReport()
}
