package waker

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// everythingButThePage is the value of offhours/wake-ignore with which only the waiting page wakes anything.
const everythingButThePage = "*"

// The waiting page asks for progress with this header, whose value says whether that counts as use. Without JavaScript, its
// button sends this parameter.
const (
	progressHeader = "Offhours-Progress"
	wakeParameter  = "offhours-wake"
	onlyWatch      = "watch"
)

// purpose is what an HTTP request is for.
type purpose int

const (
	// use is any request that is none of the others.
	use purpose = iota
	healthCheck
	monitoring
	pageView
	progressCall
	// watchCall is a progressCall of a page that has stopped waking anything.
	watchCall
	wakeButton
)

var (
	healthAgents = agents(
		"kube-probe/", "ELB-HealthChecker/", "GoogleHC/", "Envoy/HC", "Consul Health Check", "Load Balancer Agent", "Edge Health Probe",
		"Prometheus/", "vm_promscrape", "vmagent", "GrafanaAgent/", "Alloy/", "otelcol", "Telegraf/", "Datadog Agent/")
	monitorAgents = agents(
		"bot/", "bot;", "bot-", "crawler", "spider", "slurp", "facebookexternalhit", "WhatsApp/", "SkypeUriPreview", "TelegramBot", "Slack-ImgProxy",
		"UptimeRobot", "Pingdom", "StatusCake", "Site24x7", "Better Uptime", "Better Stack", "Uptime-Kuma", "Gatus/", "Blackbox",
		"DatadogSynthetics", "Datadog/Synthetics", "NewRelicPinger", "Checkly", "GoogleStackdriverMonitoring", "Route53-Health-Check", "Zabbix",
		"check_http", "Censys", "zgrab", "masscan", "Nmap", "Expanse", "InternetMeasurement")
)

func agents(parts ...string) *regexp.Regexp {
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile("(?i)" + strings.Join(parts, "|"))
}

func classify(r *http.Request, ignore []string) purpose {
	agent := shortened(r.UserAgent())
	isGet := r.Method == http.MethodGet
	onlyReads := isGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	isFromChecker := healthAgents.MatchString(agent) || r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != ""
	isIgnored := slices.ContainsFunc(ignore, func(item string) bool { return matches(r, item) })
	asksForPage := strings.Contains(r.Header.Get("Accept"), "text/html") && r.Header.Get("Upgrade") == ""
	switch {
	// Scrapers also push data, and would take an empty 200 to mean that it has been stored.
	case isFromChecker && onlyReads:
		return healthCheck
	case isFromChecker, monitorAgents.MatchString(agent), r.URL.Path == "/robots.txt", isIgnored:
		return monitoring
	case r.Header.Get(progressHeader) == onlyWatch:
		return watchCall
	case r.Header.Get(progressHeader) != "":
		return progressCall
	case isGet && r.URL.Query().Has(wakeParameter):
		return wakeButton
	case isGet && asksForPage && !isFromScript(r):
		return pageView
	case slices.Contains(ignore, everythingButThePage):
		return monitoring
	default:
		return use
	}
}

// isFromScript tells a script's fetch, which cannot show the waiting page, from a browser's navigation. Browsers send
// Sec-Fetch-Mode only to HTTPS and localhost, but Upgrade-Insecure-Requests with every navigation, and with no fetch. A request
// that bears no mark of a browser at all is mostly a crawler's, which is better served by a page that wakes nothing.
func isFromScript(r *http.Request) bool {
	has := func(name string) bool { return r.Header.Get(name) != "" }
	isNavigation := has("Upgrade-Insecure-Requests") || r.Header.Get("Sec-Fetch-Mode") == "navigate"
	return !isNavigation && slices.ContainsFunc([]string{"Sec-Fetch-Mode", "Accept-Language", "Referer", "X-Requested-With"}, has)
}

// matches reports whether an item of offhours/wake-ignore covers a request. An item that begins with a slash is a path
// prefix, and any other is a part of a user agent.
func matches(r *http.Request, item string) bool {
	if strings.HasPrefix(item, "/") {
		return strings.HasPrefix(r.URL.Path, item)
	}
	return item != everythingButThePage && strings.Contains(strings.ToLower(r.UserAgent()), strings.ToLower(item))
}

// callerOf returns who sent a request, by X-Forwarded-For where an ingress has set that. Anyone can write that header, so it
// proves nothing.
func callerOf(r *http.Request) caller {
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-For"), ",")
	return caller{client: shortened(cmp.Or(strings.TrimSpace(forwarded), hostOf(r.RemoteAddr))), agent: shortened(r.UserAgent())}
}
