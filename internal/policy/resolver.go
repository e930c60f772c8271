package policy

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/lru"

	"github.com/kube-offhours/offhours/internal/holidays"
)

// Resolver finds workloads' policies, and parses each distinct set of settings once. It is safe for concurrent use.
type Resolver struct {
	defaults  Defaults
	calendars *holidays.Calendars
	parsed    *lru.Cache
}

// NewResolver returns a Resolver for a controller with these defaults.
func NewResolver(defaults Defaults) *Resolver {
	const mostPolicies = 4096
	return &Resolver{defaults: defaults, parsed: lru.New(mostPolicies)}
}

// WithCalendars returns a Resolver for which values can name these calendars.
func (r *Resolver) WithCalendars(calendars *holidays.Calendars) *Resolver {
	next := NewResolver(r.defaults)
	next.calendars = calendars
	return next
}

// Resolve returns the Policy of a workload in a Namespace.
func (r *Resolver) Resolve(subject Subject, namespace Namespace) *Policy {
	if subject.Self {
		return &Policy{Settings: layer{FromWorkload, subject.Annotations}.all(), Excluded: true, Self: true, Zone: time.UTC}
	}
	settings, isUnselected := inherit(subject, namespace, r.defaults)
	key := cacheKey(settings, isUnselected)
	var policy *Policy
	if cached, ok := r.parsed.Get(key); ok {
		policy = cached.(*Policy)
	} else {
		policy = parse(settings, r.calendars)
		policy.IsUnselected = isUnselected
		if policy.Excluded {
			policy.Faults = nil
		}
		r.parsed.Add(key, policy)
	}
	if len(policy.Faults) == 0 {
		return policy
	}
	named := *policy
	named.Faults = inNamespace(policy.Faults, namespace.Name)
	return &named
}

// Check returns every fault in the annotations of one object, taken by itself.
func Check(annotations Annotations, source Source, calendars *holidays.Calendars) []Fault {
	return parse(layer{source, annotations}.all(), calendars).Faults
}

func inNamespace(faults []Fault, name string) []Fault {
	faults = slices.Clone(faults)
	for i := range faults {
		if faults[i].Source == FromNamespace {
			faults[i].Namespace = name
		}
	}
	return faults
}

func cacheKey(settings []Setting, isUnselected bool) string {
	key := strconv.AppendBool(make([]byte, 0, 256), isUnselected)
	for _, setting := range settings {
		for _, part := range [...]string{string(setting.Key), string(setting.Source), setting.Value} {
			key = append(append(strconv.AppendInt(key, int64(len(part)), 10), ':'), part...)
		}
	}
	return string(key)
}
