package holidays

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// The library tries each day of each year against each value of a rule, and cannot be interrupted. These limits bound that work.
const (
	// mostYears limits the years that the rules of one file run through. Rules that match every year reach mostEntries first.
	mostYears     = 25_000
	longestRule   = 500
	mostPositions = 5
	// longestInterval keeps the library's dates from overflowing, after which it would never reach the end of time.
	longestInterval = 100_000
)

var errTooManyYears = fmt.Errorf("the file's rules together run through more than the limit of %d years; let them begin later, or list the dates", mostYears)

var untilPart = regexp.MustCompile(`UNTIL=([^;]*)`)

// A series is the days on which an all-day event begins.
type series struct {
	days []Day
	// isCutOff means that it goes on past the last year of the built-in table, and days ends there.
	isCutOff bool
}

// seriesOf follows an event's repeats. It drops the excluded dates, and those for which an exception stands in.
func (f *iCalendar) seriesOf(e event, first Day) (s series, err error) {
	if e.HasProperty(ics.ComponentPropertyExrule) {
		return s, errors.New("EXRULE is not supported; list the days with EXDATE")
	}
	if s.days, err = daysIn(e.GetProperties(ics.ComponentPropertyRdate)); err != nil {
		return s, err
	}
	for _, rule := range e.rules() {
		searchedTo, err := s.follow(rule, first)
		if f.years += searchedTo.year() - first.year() + 1; f.years > mostYears {
			err = cmp.Or(err, errTooManyYears)
		}
		if err != nil {
			return s, fmt.Errorf("the rule %s cannot be followed: %w", usertext.Quote(rule), err)
		}
	}
	excluded, err := daysIn(e.GetProperties(ics.ComponentPropertyExdate))
	if err != nil {
		return s, err
	}
	replaced, err := f.replacedDaysOf(e)
	s.days = sets.List(sets.New(s.days...).Insert(first).Delete(excluded...).Difference(replaced))
	return s, err
}

// replacedDaysOf returns the occurrences of a series for which other events stand in.
func (f *iCalendar) replacedDaysOf(e event) (sets.Set[Day], error) {
	id := e.id()
	if isException := id.occurrence != ""; isException {
		return nil, nil
	}
	if known, ok := f.replacedDays[id.uid]; ok {
		return known, nil
	}
	var occurrences []*ics.IANAProperty
	for _, exception := range f.exceptions[id.uid] {
		occurrences = append(occurrences, exception.GetProperty(ics.ComponentPropertyRecurrenceId))
	}
	days, err := daysIn(occurrences)
	f.replacedDays[id.uid] = sets.New(days...)
	return f.replacedDays[id.uid], err
}

func daysIn(properties []*ics.IANAProperty) (days []Day, err error) {
	for _, property := range properties {
		if len(property.ICalParameters[string(ics.ParameterRange)]) > 0 {
			return nil, errors.New("a change to all later occurrences (RANGE) is not supported; split the series in two")
		}
		for text := range strings.SplitSeq(property.Value, ",") {
			at, err := parseDateTime(text)
			if err != nil {
				return nil, err
			}
			d, err := at.day()
			if err != nil {
				return nil, err
			}
			days = append(days, d)
		}
	}
	return days, nil
}

// follow adds the days of one rule. It returns the day up to which the library has searched, which can be far past the last of
// them: it stops only at a match, or at the end of time.
func (s *series) follow(text string, first Day) (searchedTo Day, err error) {
	// The library panics on a day that lies outside the year, such as the 53rd Monday of a month. One broken calendar
	// must not take the controller down.
	defer func() {
		if recover() != nil {
			searchedTo, err = endOfTime, errors.New("it names a day that does not exist")
		}
	}()
	last, err := lastDayOf(text)
	if err != nil {
		return first, err
	}
	rule, err := dailyRule(text, first)
	if err != nil {
		return first, err
	}
	next, horizon, matches := rule.Iterator(), wholeYear(BuiltIn().LastYear).last, 0
	for at, more := next(); more; at, more = next() {
		day := DayOf(at)
		if day > min(last, horizon) {
			s.isCutOff = s.isCutOff || day <= last
			return day, nil
		}
		if s.days = append(s.days, day); len(s.days) > mostEntries {
			return day, errTooManyEvents
		}
		if matches++; matches == rule.Options.Count {
			return day, nil
		}
	}
	if matches == 0 {
		return endOfTime, errors.New("no day matches it")
	}
	return endOfTime, nil
}

var endOfTime = date(9999, time.December, 31)

// dailyRule reads a rule so that it gives each day once, and has no UNTIL.
func dailyRule(text string, first Day) (*rrule.RRule, error) {
	options, err := rrule.StrToROption(text)
	switch {
	case err != nil:
		return nil, errors.New(displayName(err.Error()))
	case options.Freq > rrule.DAILY:
		return nil, errors.New("it repeats within a day")
	case len(text) > longestRule:
		return nil, fmt.Errorf("it is over the limit of %d characters", longestRule)
	case len(options.Bysetpos) > mostPositions:
		return nil, fmt.Errorf("its BYSETPOS is over the limit of %d values", mostPositions)
	case options.Interval > longestInterval:
		return nil, fmt.Errorf("its INTERVAL is over the limit of %d", longestInterval)
	}
	options.Dtstart, options.Until = first.Midnight(), endOfTime.Midnight()
	options.Byhour, options.Byminute, options.Bysecond = nil, nil, nil
	return rrule.NewRRule(*options)
}

// lastDayOf returns the last day on which a rule's UNTIL lets an event begin.
func lastDayOf(rule string) (Day, error) {
	parts := untilPart.FindStringSubmatch(rule)
	if parts == nil {
		return endOfTime, nil
	}
	until, err := parseDateTime(parts[1])
	if err != nil {
		return 0, err
	}
	// Outlook gives the instant at which the last day begins, and Google the last second of that day.
	if isEndOfDay := until.isUTC && until.Second() == 59; isEndOfDay {
		until.Time = until.Add(time.Second - oneDay)
	}
	return until.day()
}
