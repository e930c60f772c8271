package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/engine/workload"
)

// An advice is a warning that is shown at the first of its keys that is set.
type advice struct {
	keys  []policy.Key
	words string
}

// Advise adds a Warning to the Findings for each schedule that is valid, but probably does not do what was meant.
func (s *Set) Advise(now time.Time) {
	known := map[*policy.Policy][]advice{}
	// own and namespace are the documents on which the Policy's settings may stand.
	advise := func(p *policy.Policy, own, namespace *document) {
		if _, isKnown := known[p]; !isKnown {
			known[p] = adviceOn(p, now)
		}
		for _, a := range known[p] {
			d := own
			if !slices.ContainsFunc(a.keys, func(key policy.Key) bool { return p.SourceOf(key) != policy.FromNamespace }) {
				d = namespace
			}
			d.reportText(Warning, cmp.Or(d.keys[a.keys[0]], d.keys[a.keys[len(a.keys)-1]]), a.words)
		}
	}
	resolver := policy.NewResolver(policy.Defaults{}).WithCalendars(s.calendars)
	for _, d := range s.origins {
		if d.kind() == kinds.Namespaces { // its workloads may be in other files
			advise(resolver.Resolve(policy.Subject{Annotations: d.annotations}, policy.Namespace{}), d, d)
		}
	}
	for _, ref := range s.Fleet.Workloads() {
		if in, exists := s.Fleet.Lookup(ref); exists {
			advise(in.Policy, s.origins[ref], s.origins[workload.NamespaceRef(ref.Namespace)])
		}
	}
	s.gatherFindings()
}

func adviceOn(p *policy.Policy, now time.Time) (all []advice) {
	add := func(words string, keys ...policy.Key) { all = append(all, advice{keys, words}) }
	if p.Schedule == nil {
		return nil
	}
	if pitfall, isFound := p.Schedule.Pitfall(); isFound {
		add(fmt.Sprintf("%s; in place of %s and %s, you probably mean %s: %q", pitfall.Effect, policy.Start, policy.Stop, policy.Hours, pitfall.Hours),
			policy.Stop, policy.Start)
	}
	around := p.Schedule.Around(now)
	if sleepsForGood := p.SourceOf(policy.Hours) != "" && around.IsAsleep() && around.NextStart.IsZero(); sleepsForGood {
		add(fmt.Sprintf("%s: no window opens again, so it stays asleep; if that is meant, write on-demand", policy.Hours), policy.Hours)
	}
	return all
}
