package downscaler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/base/zones"
	"github.com/kube-offhours/offhours/internal/command/migrate/old"
	"github.com/kube-offhours/offhours/schedule"
)

const (
	minutesADay  = 24 * 60
	minutesAWeek = 7 * minutesADay
)

var (
	// weeklyForm captures the days, the two times and the zone.
	weeklyForm = regexp.MustCompile(`^(?:([A-Za-z]{3}-[A-Za-z]{3}) +)?(\d\d:\d\d)-(\d\d:\d\d)(?: +(\S+))?$`)
	// datedForm captures the two instants.
	datedForm = regexp.MustCompile(`^(\d{4}-\S+?(?:Z|[+-]\d\d:\d\d)) *- *(\d{4}-\S+)$`)
	// openForm captures "from" or "until", and the instant.
	openForm = regexp.MustCompile(`^(from|until)[ -]*(\S+)$`)

	// The Python tool is stricter than those forms.
	pythonInstant = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d$`)
	pythonZone    = regexp.MustCompile(`^[A-Za-z/_]+$`)

	dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	// fixedZones are in the zone database, and offhours refuses them because people mistake them for ones with summer time.
	fixedZones = map[string]string{"EST": "-05:00", "MST": "-07:00", "HST": "-10:00"}

	endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
)

// spans is the value of a setting such as downscaler/uptime: the times that any of its items covers.
type spans struct {
	setting
	isAlways bool
	weekly   []weeklySpan
	dated    []old.Stretch
	// empty has the items that cover no time at all, which can hardly be meant.
	empty []string
}

var always = spans{isAlways: true}

// weeklySpan covers the same minutes on each of its days. If it ends before it begins, it covers both ends of each of those
// days.
type weeklySpan struct {
	days     old.Days
	from, to int
	zone     zone
}

// zone is a time zone, and its name for offhours/timezone.
type zone struct {
	*time.Location
	name string
}

// coversMinute reports whether the span has a minute of the week, counted from the beginning of Sunday in its zone.
func (w weeklySpan) coversMinute(minuteOfWeek int) bool {
	day, minute := minuteOfWeek/minutesADay, minuteOfWeek%minutesADay
	if w.from > w.to {
		return w.days[day] && (minute >= w.from || minute < w.to)
	}
	return w.days[day] && minute >= w.from && minute < w.to
}

func (w weeklySpan) covers(at time.Time) bool {
	local := at.In(w.zone.Location)
	hour, minute, _ := local.Clock()
	return w.coversMinute(int(local.Weekday())*minutesADay + hour*60 + minute)
}

func (s spans) covers(at time.Time) bool {
	return s.isAlways ||
		slices.ContainsFunc(s.weekly, func(w weeklySpan) bool { return w.covers(at) }) ||
		slices.ContainsFunc(s.dated, func(d old.Stretch) bool { return !at.Before(d.From) && at.Before(d.To) })
}

// reader reads settings as one tool does, with its controller's defaults. It keeps a remark on each that the tool cannot read.
type reader struct {
	dialect    Dialect
	zone, days string
	now        time.Time
	// faults make the tool leave the workload alone. notes do not.
	faults, notes []old.Remark
}

func (r *reader) fail(s setting, cause error) {
	r.faults = append(r.faults, s.loss(fmt.Sprintf("%v; %s then scales nothing by it, and neither will offhours", cause, r.dialect)))
}

// spansOf parses a setting's spans. Those of a setting that is not given cover nothing.
func (r *reader) spansOf(s setting) spans {
	all := spans{setting: s}
	if !s.isGiven() {
		return all
	}
	for i, item := range strings.Split(s.value, ",") {
		item = strings.TrimSpace(item)
		if err := cmp.Or(r.add(&all, item), r.checkStrictly(item, s.value)); err != nil {
			// The Python tool stops at the first item that matches, and so does not always reach a later one.
			if isPartlyRead := r.dialect == Python && i > 0; isPartlyRead {
				r.faults = append(r.faults, s.loss(fmt.Sprintf("%v; %s acted only while a span before it matched, "+
					"so workloads may have slept by those; none is converted", err, r.dialect)))
			} else {
				r.fail(s, err)
			}
			break
		}
	}
	return all
}

func (r *reader) add(to *spans, item string) error {
	word := strings.ToLower(item)
	takesBooleans := r.dialect == Go || strings.HasPrefix(to.name, prefix+"force-")
	switch {
	case word == "always", word == "true" && takesBooleans:
		to.isAlways = true
		return nil
	case word == "never", word == "false" && takesBooleans:
		return nil
	case weeklyForm.MatchString(item):
		return r.addWeekly(to, item)
	case datedForm.MatchString(item):
		return addDated(to, item)
	case openForm.MatchString(item) && r.dialect == Go:
		return r.addOpen(to, item)
	default:
		return fmt.Errorf("%s is not a span such as Mon-Fri 08:00-20:00 Europe/Berlin", usertext.Quote(item))
	}
}

// checkStrictly refuses an item of a value that people and the Go tool can read, and the Python tool cannot.
func (r *reader) checkStrictly(item, value string) error {
	if r.dialect != Python {
		return nil
	}
	quoted, weekly, dated := usertext.Quote(item), weeklyForm.FindStringSubmatch(item), datedForm.FindStringSubmatch(item)
	switch {
	case weekly != nil && !pythonZone.MatchString(cmp.Or(weekly[4], r.zone)):
		return fmt.Errorf("the zone %s is rejected, as it has more than letters, / and _", usertext.Quote(cmp.Or(weekly[4], r.zone)))
	case dated != nil && (!pythonInstant.MatchString(dated[1]) || !pythonInstant.MatchString(dated[2])):
		return fmt.Errorf("%s is rejected, as an instant needs whole seconds and an offset such as +00:00", quoted)
	case strings.Contains(item, "  "), dated != nil && strings.Contains(item, " "):
		return fmt.Errorf("%s is rejected, as it has a space too many", quoted)
	case weekly == nil && dated == nil && item != value:
		return fmt.Errorf("%s is rejected unless it is the whole value", quoted)
	default:
		return nil
	}
}

func (r *reader) addWeekly(to *spans, item string) error {
	parts := weeklyForm.FindStringSubmatch(item)
	days, daysErr := readDays(cmp.Or(parts[1], r.days))
	from, fromErr := readMinute(parts[2])
	end, endErr := readMinute(parts[3])
	zone, zoneErr := r.readZone(cmp.Or(parts[4], r.zone))
	if err := cmp.Or(daysErr, fromErr, endErr, zoneErr); err != nil {
		return err
	}
	if coversNothing := from == end || (from > end && r.dialect == Python); coversNothing {
		to.empty = append(to.empty, item)
	} else {
		to.weekly = append(to.weekly, weeklySpan{days, from, end, zone})
	}
	return nil
}

func addDated(to *spans, item string) error {
	parts := datedForm.FindStringSubmatch(item)
	from, fromErr := readInstant(parts[1], time.RFC3339)
	end, endErr := readInstant(parts[2], time.RFC3339)
	if err := cmp.Or(fromErr, endErr); err != nil {
		return err
	}
	if end.After(from) {
		to.dated = append(to.dated, old.Stretch{From: from, To: end})
	} else {
		to.empty = append(to.empty, item)
	}
	return nil
}

func (r *reader) addOpen(to *spans, item string) error {
	parts := openForm.FindStringSubmatch(item)
	at, err := readInstant(parts[2], time.RFC3339)
	switch {
	case err != nil:
	case parts[1] == "until":
		to.dated = append(to.dated, old.Stretch{To: at})
	case at.After(r.now):
		to.dated = append(to.dated, old.Stretch{From: at, To: endOfTime})
	default:
		to.isAlways = true
	}
	return err
}

// exclusionUntil reads an exclude-until. It returns nothing if that is not given, or cannot be read.
func (r *reader) exclusionUntil(s setting) []spans {
	layouts := []string{time.RFC3339}
	if r.dialect == Python {
		layouts = []string{"2006-01-02T15:04:05Z", "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly}
	}
	switch until, err := readInstant(s.value, layouts...); {
	case !s.isGiven():
	case err == nil:
		return []spans{{setting: s, dated: []old.Stretch{{To: until}}}}
	case r.dialect == Python:
		r.notes = append(r.notes, s.loss(fmt.Sprintf("%v; %s ignores it", err, r.dialect)))
	default:
		r.fail(s, err)
	}
	return nil
}

func readInstant(text string, layouts ...string) (time.Time, error) {
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not an instant such as 2027-01-15T23:00:00Z", usertext.Quote(text))
}

func readDays(text string) (days old.Days, _ error) {
	if text == "" {
		return days, errors.New("it names no days, and no DEFAULT_WEEKFRAME is known (--default-weekframe gives one)")
	}
	firstName, lastName, _ := strings.Cut(strings.ToLower(text), "-")
	first, last := slices.Index(dayNames, firstName), slices.Index(dayNames, lastName)
	if first < 0 || last < 0 {
		return days, fmt.Errorf("%s is not a range of days such as Mon-Fri", usertext.Quote(text))
	}
	for day := first; !days[last]; day = (day + 1) % 7 {
		days[day] = true
	}
	return days, nil
}

func readMinute(text string) (int, error) {
	if text == "24:00" {
		return minutesADay, nil
	}
	at, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%s is not a time of day", text)
	}
	return at.Hour()*60 + at.Minute(), nil
}

// readZone reads a zone that both the tool and offhours know. The Python tool does not mind the letter case.
func (r *reader) readZone(name string) (zone, error) {
	if name == "" {
		return zone{}, errors.New("it names no zone, and no DEFAULT_TIMEZONE is known (--default-timezone gives one)")
	}
	if offset, ok := fixedZones[name]; ok {
		location, err := schedule.ParseZone(offset)
		return zone{location, offset}, err
	}
	location, err := schedule.ParseZone(name)
	if err != nil {
		return zone{}, err
	}
	if r.dialect == Python && strings.EqualFold(name, location.String()) {
		name = location.String()
	}
	if _, err := zones.Load(name); err != nil {
		return zone{}, fmt.Errorf("%s is not the name of a zone in the zone database", usertext.Quote(name))
	}
	return zone{location, name}, nil
}
