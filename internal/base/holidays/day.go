package holidays

import "time"

const secondsPerDay = 24 * 60 * 60

// Day is a calendar date in no zone, counted from 1970-01-01.
type Day int64

// DayOf returns the date that t has in its own zone.
func DayOf(t time.Time) Day { return date(t.Date()) }

func date(year int, month time.Month, dayOfMonth int) Day {
	return Day(time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// Midnight returns the beginning of the day in UTC.
func (d Day) Midnight() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Day) year() int { return d.Midnight().Year() }

func (d Day) String() string { return d.Midnight().Format(time.DateOnly) }

// MarshalText writes the day as 2027-01-31.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// leapYear is the year in which the ends of a yearly span are kept, as it has every date.
const leapYear = 2000

func (d Day) inLeapYear() Day {
	_, month, dayOfMonth := d.Midnight().Date()
	return date(leapYear, month, dayOfMonth)
}

// A span is a run of days, with both of its ends.
type span struct {
	first, last Day
	// A yearly span has its ends in leapYear. If last is before first, it runs over the turn of the year.
	yearly bool
	name   string
}

func wholeYear(year int) span {
	return span{first: date(year, time.January, 1), last: date(year, time.December, 31)}
}

func (s span) has(d Day) bool {
	if s.yearly {
		d = d.inLeapYear()
	}
	if s.last < s.first {
		return d >= s.first || d <= s.last
	}
	return s.first <= d && d <= s.last
}

// dates writes the span in the one form that all of its spellings share.
func (s span) dates() string {
	layout := time.DateOnly
	if s.yearly {
		layout = "Jan 2"
	}
	first, last := s.first.Midnight().Format(layout), s.last.Midnight().Format(layout)
	if first == last {
		return first
	}
	return first + ".." + last
}
