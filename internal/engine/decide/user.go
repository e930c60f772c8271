package decide

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// User is who has used a workload: a signal, or else a caller. Client and Agent are the caller's own claims.
type User struct {
	Signal string `json:"signal,omitempty"`
	Client string `json:"client,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

const (
	// longestLabel is Kubernetes' limit for a label's value.
	longestLabel = 63
	signalPrefix = "signal_"
	callerPrefix = "caller_"
	// anyBrowser is the name with which every browser's user agent begins.
	anyBrowser = "Mozilla"
)

var (
	firstWord = regexp.MustCompile(`[A-Za-z0-9][\w.-]*`)
	// product matches a name that has a version, as in "curl/8.5", or that a robot gives after "compatible".
	product         = regexp.MustCompile(`compatible; ([A-Za-z][\w.-]*)|([A-Za-z][\w.-]*)/\w`)
	browserProducts = []string{
		anyBrowser, "AppleWebKit", "Gecko", "Firefox", "FxiOS", "Chrome", "Chromium", "CriOS", "Safari", "Version", "Mobile", "Edg", "EdgA", "EdgiOS",
		"OPR", "SamsungBrowser",
	}
)

// brief returns as much of a User as its Label holds.
func (u User) brief() User { return UserOfLabel(u.Label()) }

// Label returns a User as the value of a label, such as "signal_builds" or "caller_192.0.2.7_curl". Of a client it keeps only an
// IP address, and of an agent the name. It is empty if nothing is left.
func (u User) Label() string {
	if u == (User{}) {
		return ""
	}
	text := signalPrefix + u.Signal
	if u.Signal == "" {
		var client string
		if address, err := netip.ParseAddr(u.Client); err == nil {
			client = strings.ReplaceAll(address.WithZone("").Unmap().StringExpanded(), ":", "-")
		}
		if text = callerPrefix + client + "_" + agentName(u.Agent); text == callerPrefix+"_" {
			return ""
		}
	}
	return strings.TrimRight(text[:min(len(text), longestLabel)], "_.-")
}

// UserOfLabel is the inverse of Label.
func UserOfLabel(label string) User {
	if signal, isSignal := strings.CutPrefix(label, signalPrefix); isSignal {
		return User{Signal: signal}
	}
	caller, isCaller := strings.CutPrefix(label, callerPrefix)
	if !isCaller {
		return User{}
	}
	client, agent, _ := strings.Cut(caller, "_")
	if address, err := netip.ParseAddr(strings.ReplaceAll(client, "-", ":")); err == nil {
		return User{Client: address.String(), Agent: agent}
	}
	return User{Agent: agent}
}

// agentName returns the part of a user agent that tells its program from a browser, and so suits offhours/wake-ignore.
func agentName(agent string) string {
	if name := firstWord.FindString(agent); name != anyBrowser {
		return name
	}
	for _, match := range product.FindAllStringSubmatch(agent, -1) {
		if name := match[1] + match[2]; !slices.Contains(browserProducts, name) {
			return name
		}
	}
	return anyBrowser
}
