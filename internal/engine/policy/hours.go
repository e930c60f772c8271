package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/schedule"
)

const longestWarmUp = 6 * time.Hour

var withoutJoints = strings.NewReplacer("-", "", "_", "", " ", "")

// ErrNoHoursAbove is the fault of hours that say "inherited" where there are none. With only its other windows, the workload
// would sleep through the working day.
var ErrNoHoursAbove = errors.New(`it says "inherited", and inherits no hours (a start and a stop are none); write the windows out`)

func isInherited(item string) bool { return strings.EqualFold(item, "inherited") }

// isNearlyInherited reports whether the word stands within a window. After "except", it has an error of its own.
func isNearlyInherited(item string) bool {
	window, _, _ := strings.Cut(item, "except")
	return strings.Contains(window, "inherit") && !isInherited(item)
}

func inheritsHours(value string) bool {
	return slices.ContainsFunc(usertext.Split(value, ";"), isInherited)
}

// readHours adds one level's windows. There are several levels only where the nearer ones say "inherited".
func (d *draft) readHours(setting Setting) error {
	items := usertext.Split(withoutJoints.Replace(strings.ToLower(usertext.Clean(setting.Value))), ";")
	switch {
	case slices.Equal(items, []string{"ondemand"}):
		d.OnDemand = d.hours.Len() == 0
		return nil
	case slices.Contains(items, "ondemand"):
		return fmt.Errorf("on-demand must stand alone; for a request to wake it outside its hours, set %s", WakeOn)
	case slices.Equal(items, []string{"never"}):
		return errors.New(`"never" could mean never awake or never asleep; write on-demand for the one, or 00:00-24:00 for the other`)
	case slices.ContainsFunc(items, isNearlyInherited):
		return errors.New(`write "inherited" as a window of its own, as in "inherited; Thu 20:00-23:00"`)
	case !inheritsHours(setting.Value):
		return d.addWindows(setting.Value)
	}
	if own := slices.DeleteFunc(usertext.Split(setting.Value, ";"), isInherited); len(own) > 0 {
		if err := d.addWindows(strings.Join(own, ";")); err != nil {
			return err
		}
	}
	isAbove := func(s Setting) bool { return s.Key == Hours && precedence(s.Source) > precedence(setting.Source) }
	if !slices.ContainsFunc(d.Settings, isAbove) {
		return ErrNoHoursAbove
	}
	return nil
}

func (d *draft) addWindows(text string) error {
	hours, err := schedule.ParseHours(text, d.parseExcept)
	d.hours = d.hours.With(hours)
	return err
}

// withHoursToWrite completes the error for a start or a stop on a day such as "sun#3". The hours to write depend on both.
func (d *draft) withHoursToWrite(err error) error {
	if !errors.Is(err, schedule.ErrMonthlyDay) {
		return err
	}
	hours, isExact := schedule.HoursFor(d.SettingOf(Start).Value, d.SettingOf(Stop).Value)
	if isExact {
		return fmt.Errorf("%w; in place of both, write %s: %q", err, Hours, hours)
	}
	return fmt.Errorf("%w; in place of both, write %s, such as %q", err, Hours, hours)
}

func parseWarmUp(text string) (time.Duration, error) {
	length, err := ParseDuration(text)
	if length > longestWarmUp {
		return 0, errors.New("it is over the limit of 6h; to wake earlier than that, move the start")
	}
	return length.Truncate(time.Second), err
}

// checkOneForm refuses hours beside a start or a stop. Inheritance keeps both only if they are on one object, or if a lone
// start or stop stands over inherited hours.
func (d *draft) checkOneForm() {
	hours := slices.IndexFunc(d.Settings, func(s Setting) bool { return s.Key == Hours })
	pair := slices.IndexFunc(d.Settings, func(s Setting) bool { return s.Key == Start || s.Key == Stop })
	if hours < 0 || pair < 0 {
		return
	}
	switch {
	case d.Settings[hours].Source == d.Settings[pair].Source:
		d.Faults = append(d.Faults, Fault{Setting: d.Settings[hours], Cause: fmt.Errorf("it is another form of %s; remove one of them", d.Settings[pair].Key)})
	case len(d.starts)+len(d.stops) > 0:
		cause := fmt.Errorf("it is half of a schedule, over an inherited %s; give both a start and a stop, or hours of its own", Hours)
		d.Faults = append(d.Faults, Fault{Setting: d.Settings[pair], Cause: cause})
	}
	// Without a fault, the half says "never", which cancels the inherited hours.
	d.OnDemand, d.hours = false, schedule.Hours{}
}
