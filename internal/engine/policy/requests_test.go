package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestKeysOfWakeOnRequest(t *testing.T) {
	pair := Annotations{Start: "08:00", Stop: "20:00"}
	onDemand := Annotations{Hours: "on-demand", WakeOn: "web"}
	for _, c := range []struct {
		name           string
		own, namespace Annotations
		want, fault    string
	}{
		{name: "inherited key by key", own: Annotations{WakeFor: "30m"}, namespace: onDemand, want: "on demand, [web] for 30m0s, not []"},
		{
			name: "as people type them", want: "on demand, [api web] for 1h0m0s, not [/healthz My Monitor]",
			own: Annotations{Hours: " On Demand", WakeOn: "Web, svc/api web,", WakeIgnore: "/healthz , My Monitor"},
		},
		{name: "the exposed Services, and one more", own: Annotations{WakeOn: "db, *"}, namespace: onDemand, want: "on demand, [* db] for 1h0m0s, not []"},
		{name: "none cancels", own: Annotations{WakeOn: "none"}, namespace: onDemand, want: "on demand, [] for 1h0m0s, not []"},
		{name: "a pair replaces inherited hours", own: pair, namespace: onDemand, want: "scheduled, [web] for 1h0m0s, not []"},
		{name: "hours replace an inherited pair", own: onDemand, namespace: pair, want: "on demand, [web] for 1h0m0s, not []"},
		{name: "never cancels inherited hours", own: Annotations{Stop: "never"}, namespace: onDemand, want: "always awake, [web] for 1h0m0s, not []"},

		{name: "both forms", own: Annotations{Hours: "on-demand", Stop: "20:00"}, fault: "another form of offhours/stop"},
		{name: "half a pair over hours", own: Annotations{Stop: "20:00"}, namespace: onDemand, fault: "give both a start and a stop"},
		{name: "other hours", own: Annotations{Hours: "sometimes"}, fault: "on-demand"},
		{name: "another namespace's Service", own: Annotations{WakeOn: "web.prod"}, fault: "in the same namespace"},
		{name: "an address", own: Annotations{WakeOn: "http://web"}, fault: "write only the name"},
		{name: "a pattern", own: Annotations{WakeOn: "web-*"}, fault: "write only the name"},
		{name: "no Service", own: Annotations{WakeOn: " , "}, fault: "empty"},
		{name: "too many", own: Annotations{WakeOn: strings.Repeat("a,", 65)}, fault: "limit of 64"},
		{name: "no time", own: Annotations{WakeFor: "0"}, fault: "too short"},
		{name: "too long", own: Annotations{WakeFor: "31d"}, fault: "limit of 30 days"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := NewResolver(Defaults{}).Resolve(Subject{KindNames: deployment, Annotations: c.own}, Namespace{Annotations: c.namespace})
			if (c.fault == "") != (len(p.Faults) == 0) || !strings.Contains(fmt.Sprint(p.Faults), c.fault) {
				t.Fatalf("faults = %v, want %q", p.Faults, c.fault)
			}
			if c.fault != "" {
				if p.HasHours() || len(p.WakeOn) > 0 {
					t.Errorf("an invalid policy still has hours or Services: %+v", p)
				}
				return
			}
			if got := fmt.Sprintf("%s, %v for %s, not %v", formOf(p), p.WakeOn, p.WakeFor, p.WakeIgnore); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func formOf(p *Policy) string {
	switch {
	case p.OnDemand:
		return "on demand"
	case p.Schedule != nil:
		return "scheduled"
	default:
		return "always awake"
	}
}
