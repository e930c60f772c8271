package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/schedule"
)

const (
	longestValue = 4096
	defaultGrace = time.Hour
)

// draft is a Policy in the making.
type draft struct {
	Policy
	starts, stops []schedule.Entry
}

// parse reads every setting, so that it finds every fault.
func parse(settings []Setting) *Policy {
	d := draft{Policy: Policy{Settings: settings, Zone: time.UTC, Grace: defaultGrace, WakeFor: defaultWakeFor}}
	for _, setting := range settings {
		if err := d.read(setting); err != nil {
			d.Faults = append(d.Faults, Fault{Setting: setting, Cause: err})
		}
	}
	d.reconcileForms()
	if len(d.starts)+len(d.stops) > 0 {
		d.makeSchedule()
	}
	if d.Excluded || len(d.Faults) > 0 {
		d.Schedule, d.Overrides, d.StopOnly, d.Alternates, d.Counted = nil, nil, false, false, false
		d.OnDemand, d.WakeOn = false, nil
	}
	// The order of Keys has put awake-until before asleep-until.
	slices.SortStableFunc(d.Overrides, func(a, b Override) int { return precedence(a.Source) - precedence(b.Source) })
	policy := d.Policy
	return &policy
}

// reconcileForms is for hours beside a start or a stop. Inheritance lets both through only if they are on one object, or
// if half of the pair stands over inherited hours.
func (d *draft) reconcileForms() {
	hours := slices.IndexFunc(d.Settings, func(s Setting) bool { return s.Key == Hours })
	pair := slices.IndexFunc(d.Settings, func(s Setting) bool { return s.Key == Start || s.Key == Stop })
	switch {
	case hours < 0 || pair < 0:
	case d.Settings[hours].Source == d.Settings[pair].Source:
		d.Faults = append(d.Faults, Fault{Setting: d.Settings[hours], Cause: fmt.Errorf("it is another form of %s; remove one of them", d.Settings[pair].Key)})
	case len(d.starts)+len(d.stops) > 0:
		d.Faults = append(d.Faults, Fault{Setting: d.Settings[pair], Cause: fmt.Errorf("it is half of a schedule, over an inherited %s; give both a start and a stop", Hours)})
	default:
		// It says "never", which cancels the inherited hours.
		d.OnDemand = false
	}
}

func precedence(source Source) int {
	return slices.Index([]Source{FromWorkload, FromNamespace, FromController}, source)
}

func (d *draft) read(setting Setting) error {
	definition, isKnown := setting.Key.definition()
	switch {
	case len(setting.Value) > longestValue:
		return fmt.Errorf("it has %d bytes, over the limit of %d", len(setting.Value), longestValue)
	case !isKnown:
		return fmt.Errorf("unknown key; did you mean %s?", setting.Key.meant())
	case !slices.Contains(definition.Places, setting.Source):
		return errors.New(definition.ifMisplaced)
	default:
		return definition.read(d, setting)
	}
}

func (d *draft) readOverride(setting Setting) error {
	until, err := ParseInstant(setting.Value, d.Zone)
	d.Overrides = append(d.Overrides, Override{Key: setting.Key, Until: until, Source: setting.Source})
	return err
}

func (d *draft) readAfter(setting Setting) (err error) {
	d.After, err = parseTargets(setting.Value)
	return err
}

// checkKinds stores nothing, because inheritance has used the value before the Policy is parsed.
func (d *draft) checkKinds(setting Setting) error {
	_, err := parseKinds(setting.Value)
	return err
}

func (d *draft) makeSchedule() {
	var err error
	d.Schedule, err = schedule.New(schedule.Spec{
		Starts: d.starts, Stops: d.stops, Zone: d.Zone, Holidays: d.Holidays, StartReplicas: d.StartReplicas,
	})
	if err != nil {
		// Blame the one that is nearer to the workload: it was most likely written last.
		start, stop := d.Settings[0], d.Settings[1]
		if precedence(stop.Source) < precedence(start.Source) {
			start = stop
		}
		d.Faults = append(d.Faults, Fault{Setting: start, Cause: err})
	}
	d.Entries, d.StopOnly = len(d.starts)+len(d.stops), len(d.starts) == 0
	d.Alternates = len(d.starts) > 0 && len(d.stops) > 0
	everyStartHasCount := !d.StopOnly && d.StartReplicas > 0
	d.Counted = everyStartHasCount || slices.ContainsFunc(d.starts, schedule.Entry.HasReplicas)
}
