package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/internal/usertext"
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
	d := draft{Policy: Policy{Settings: settings, Zone: time.UTC, Grace: defaultGrace}}
	for _, setting := range settings {
		if err := d.read(setting); err != nil {
			d.Faults = append(d.Faults, Fault{Setting: setting, Cause: err})
		}
	}
	if len(d.starts)+len(d.stops) > 0 {
		d.makeSchedule()
	}
	if d.Excluded || len(d.Faults) > 0 {
		d.Schedule, d.Overrides, d.StopOnly, d.Counted = nil, nil, false, false
	}
	// The order of Keys has put awake-until before asleep-until.
	slices.SortStableFunc(d.Overrides, func(a, b Override) int { return precedence(a.Source) - precedence(b.Source) })
	policy := d.Policy
	return &policy
}

func precedence(source Source) int {
	return slices.Index([]Source{FromWorkload, FromNamespace, FromController}, source)
}

func (d *draft) read(setting Setting) (err error) {
	value := setting.Value
	if len(value) > longestValue {
		return fmt.Errorf("it has %d bytes, over the limit of %d", len(value), longestValue)
	}
	switch setting.Key {
	case Start:
		d.starts, err = schedule.ParseStarts(value)
	case Stop:
		d.stops, err = schedule.ParseStops(value)
	case Timezone:
		err = d.readZone(value)
	case StartReplicas:
		d.StartReplicas, err = usertext.StartReplicas(value)
	case StopReplicas:
		d.StopReplicas, err = usertext.Replicas(value)
	case Holidays:
		d.Holidays, err = schedule.ParseHolidays(value)
	case Grace:
		d.Grace, err = ParseDuration(value)
	case AwakeUntil, AsleepUntil:
		override := Override{Key: setting.Key, Source: setting.Source}
		override.Until, err = ParseInstant(value, d.Zone)
		d.Overrides = append(d.Overrides, override)
	case Exclude:
		d.Excluded, err = parseBoolean(value)
	case After:
		if setting.Source != FromWorkload {
			return errors.New("it belongs on a workload; move it to the one that has to wait")
		}
		d.After, err = parseTargets(value)
	case Kinds:
		if setting.Source == FromWorkload {
			return errors.New("it belongs on a Namespace; remove it here")
		}
		_, err = parseKinds(value)
	default:
		err = fmt.Errorf("unknown key; did you mean %s?", setting.Key.meant())
	}
	return err
}

func (d *draft) readZone(value string) error {
	zone, err := schedule.ParseZone(value)
	if err == nil {
		d.Zone = zone
	}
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
	d.StopOnly = len(d.starts) == 0
	d.Counted = !d.StopOnly && d.StartReplicas > 0 || slices.ContainsFunc(d.starts, schedule.Entry.HasReplicas)
}
