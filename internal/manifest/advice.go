package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/workload"
)

// Advise adds a Warning to the Findings for each schedule that is valid, but probably does not do what was meant.
func (s *Set) Advise() {
	adviceOn := map[*policy.Policy]string{}
	advise := func(d *document, p *policy.Policy) {
		if _, isKnown := adviceOn[p]; !isKnown {
			adviceOn[p] = advice(p)
		}
		if adviceOn[p] != "" {
			d.reportText(Warning, cmp.Or(d.keys[policy.Stop], d.keys[policy.Start]), adviceOn[p])
		}
	}
	resolver := policy.NewResolver(policy.Defaults{}).WithCalendars(s.calendars)
	for _, d := range s.origins {
		if d.kind() == kinds.Namespaces { // its workloads may be in other files
			advise(d, resolver.Resolve(policy.Subject{Annotations: d.annotations}, policy.Namespace{}))
		}
	}
	for _, ref := range s.Fleet.Workloads() {
		in, exists := s.Fleet.Lookup(ref)
		if !exists {
			continue
		}
		origin := s.origins[ref]
		if in.Policy.SourceOf(policy.Start) == policy.FromNamespace && in.Policy.SourceOf(policy.Stop) == policy.FromNamespace {
			origin = s.origins[workload.NamespaceRef(ref.Namespace)]
		}
		advise(origin, in.Policy)
	}

	s.Findings = nil
	for _, d := range s.documents {
		s.Findings = append(s.Findings, slices.SortedStableFunc(slices.Values(d.findings), func(a, b Finding) int { return a.Line - b.Line })...)
	}
}

func advice(p *policy.Policy) string {
	if p.Schedule == nil {
		return ""
	}
	pitfall, isFound := p.Schedule.Pitfall()
	if !isFound {
		return ""
	}
	return fmt.Sprintf("%s; in place of %s and %s, you probably mean %s: %q", pitfall.Effect, policy.Start, policy.Stop, policy.Hours, pitfall.Hours)
}
