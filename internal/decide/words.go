package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/usertext"
	"github.com/kube-offhours/offhours/schedule"
)

const dataLossWarning = "it is never lowered, as persistentVolumeClaimRetentionPolicy.whenScaled: Delete would delete its volumes; " +
	"set that to Retain, or set offhours/exclude"

// tell makes the Event for a Decision: what, why, what comes next, and any advice.
func (s *situation) tell(reason Reason, d Decision, advice string) []Event {
	return []Event{{reason, s.what(d.Replicas) + ": " + joined(d.Reason, d.Outlook, advice)}}
}

func (s *situation) what(replicas int32) string {
	switch changes := replicas != s.Replicas; {
	case s.Switch && changes:
		return [...]string{"Suspended", "Resumed"}[min(replicas, 1)]
	case s.Switch:
		return [...]string{"Stays suspended", "Stays active"}[min(replicas, 1)]
	case changes:
		return fmt.Sprintf("%d → %d replicas", s.Replicas, replicas)
	case replicas == 1:
		return "Stays at 1 replica"
	default:
		return fmt.Sprintf("Stays at %d replicas", replicas)
	}
}

// reason puts the wish in words.
func (s *situation) reason() string {
	switch s.wish.cause {
	case unmanaged:
		return s.unmanagedReason()
	case needed:
		return "needed by " + list(s.order.neededBy)
	case overridden:
		reason := fmt.Sprintf("%s %s %s", s.wish.override.Key.Name(), s.when(s.wish.override.Until), s.zone())
		if s.wish.override.Source == policy.FromNamespace {
			reason += " on its Namespace"
		}
		return reason
	case awaitingStop:
		return "it has no start, and is awake until its next stop"
	case protected:
		return "scaling it down would delete its volumes"
	default:
		return s.scheduledReason()
	}
}

func (s *situation) unmanagedReason() string {
	switch {
	case s.Policy.Self:
		return "offhours never scales itself"
	case s.Policy.Excluded:
		return "excluded by offhours/exclude"
	case len(s.Policy.Faults) > 0:
		return "invalid " + usertext.Plain(string(s.Policy.Faults[0].Key))
	case len(s.Policy.Overrides) > 0:
		return "its override has ended, and it has no schedule"
	default:
		return "it has no schedule"
	}
}

func (s *situation) scheduledReason() string {
	latest := s.window.Latest
	if latest.IsZero() {
		return "its schedule has not fired yet"
	}
	layout := "15:04"
	if !sameDay(latest.At, s.now.In(latest.At.Location())) {
		layout = s.layout(latest.At)
	}
	reason := fmt.Sprintf("%s at %s %s", verb(latest), latest.At.Format(layout), latest.At.Location())
	for _, o := range s.Policy.Overrides {
		if o.Until.After(latest.At) && !o.Until.After(s.now) && (o.Key == policy.AsleepUntil) == latest.Start {
			return fmt.Sprintf("%s, and %s has ended", reason, o.Key.Name())
		}
	}
	return reason
}

// outlook says when the wish turns.
func (s *situation) outlook() string {
	turn := s.nextTurn()
	switch {
	case s.wish.cause == needed:
		return "stays awake while that runs"
	case s.wish.asleep && s.staysParked():
		return "no start will wake it, as " + s.parkedNote()
	case s.wish.asleep && turn.IsZero():
		return fmt.Sprintf("no start is coming; to wake it: kubectl offhours wake %s -n %s", s.Ref, s.Ref.Namespace)
	case turn.IsZero():
		return ""
	case s.wish.asleep:
		return "wakes " + s.when(turn)
	default:
		return "sleeps " + s.when(turn)
	}
}

// nextTurn is when asleep next becomes awake, or the reverse; zero if never.
func (s *situation) nextTurn() time.Time {
	at, window := s.now, s.window
	for range 2*len(s.Policy.Overrides) + 1 {
		if override, ok := s.Policy.LiveOverride(at); ok {
			at = override.Until
		} else if s.wish.asleep {
			return window.NextStart.At
		} else if !s.LosesData {
			return window.NextStop.At
		}
		if s.Policy.Schedule != nil {
			window = s.Policy.Schedule.Around(at)
		}
		if s.wishAt(at, window).asleep != s.wish.asleep {
			return at
		}
	}
	return time.Time{}
}

func (s *situation) announcement() Event {
	next := s.window.Next
	if next.IsZero() {
		return Event{ReasonScheduled, "The schedule has no firing ahead"}
	}
	return Event{ReasonScheduled, fmt.Sprintf("Next %s %s %s", verb(next), next.At.Format(s.layout(next.At)), s.zoneName(next.At.Location()))}
}

func (s *situation) warnings() []Event {
	var events []Event
	if faults := s.Policy.Faults; len(faults) > 0 {
		events = append(events, Event{ReasonInvalidSchedule, "Left awake: " + strings.Join(mapped(faults, policy.Fault.Error), " | ")})
	}
	if s.Policy.Self && len(s.Policy.Settings) > 0 && s.Policy.SourceOf(policy.Exclude) == "" {
		events = append(events, Event{ReasonSkipped, "Left awake: offhours never scales itself, as nothing would wake it"})
	}
	if s.wish.cause == protected {
		events = append(events, Event{ReasonSkipped, "Left awake: " + dataLossWarning})
	}
	if missing := s.order.missing; len(missing) > 0 {
		events = append(events, Event{ReasonSkipped, fmt.Sprintf(
			"offhours/after names %s, which is missing or of a kind that offhours does not watch; not waiting for it", list(missing))})
	}
	if cyclic := s.order.cyclic; len(cyclic) > 0 {
		events = append(events, Event{ReasonSkipped, fmt.Sprintf(
			"offhours/after has a cycle through %s; not waiting for it; remove one of the links", list(cyclic))})
	}
	return events
}

func (s *situation) parkedNote() string {
	if s.Switch {
		return "its owner suspended it"
	}
	return "someone parked it at 0; scale it by hand, or give it its own offhours/start-replicas"
}

func (s *situation) contestFix(by Writer) string {
	if !by.OnObject {
		return fmt.Sprintf("to keep it up for a while: kubectl offhours wake %s -n %s; if a tool sets the count, have it ignore spec.replicas", s.Ref, s.Ref.Namespace)
	}
	field := "spec.replicas"
	if s.Switch {
		field = "spec.suspend"
	} else if s.Replicas <= max(s.last(), s.floor()) {
		field = "the autoscaler's minimum or pause"
	}
	return "remove " + field + " from its manifest, or have the tool ignore it " +
		"(Argo CD: ignoreDifferences with RespectIgnoreDifferences=true; Flux: an ignore rule)"
}

func (w Writer) name() string {
	switch {
	case w.IsAutoscaler:
		return "someone whose write its autoscaler has replaced"
	case w.Manager == "":
		return "a user of the scale subresource"
	default:
		return usertext.Quote(w.Manager)
	}
}

// zone is the one that people think in: that of the latest firing, as an entry may have its own.
func (s *situation) zone() *time.Location {
	if s.window.Latest.IsZero() {
		return s.Policy.Zone
	}
	return s.window.Latest.At.Location()
}

func (s *situation) when(t time.Time) string { return t.In(s.zone()).Format(s.layout(t)) }

func (s *situation) whenAndWhere(t time.Time) string { return s.when(t) + " " + s.zoneName(s.zone()) }

func (s *situation) zoneName(zone *time.Location) string {
	if zone == time.UTC && s.Policy.Schedule != nil && s.Policy.SourceOf(policy.Timezone) == "" {
		return "UTC (the zone is UTC by default; set offhours/timezone for another)"
	}
	return zone.String()
}

// layout says no more than it takes to be unambiguous.
func (s *situation) layout(t time.Time) string {
	layout := "15:04"
	if t.Second() != 0 {
		layout = "15:04:05"
	}
	if t.Sub(s.now).Abs() >= 6*24*time.Hour {
		return "Mon 2006-01-02 " + layout
	}
	return "Mon " + layout
}

func sameDay(a, b time.Time) bool { return a.Year() == b.Year() && a.YearDay() == b.YearDay() }

func verb(f schedule.Firing) string {
	if f.Start {
		return "start"
	}
	return "stop"
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func list(refs []Ref) string {
	const most = 3
	names := strings.Join(mapped(refs[:min(len(refs), most)], Ref.String), ", ")
	if len(refs) > most {
		return fmt.Sprintf("%s and %d more", names, len(refs)-most)
	}
	return names
}
