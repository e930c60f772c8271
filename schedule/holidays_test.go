package schedule

import (
	"testing"
	"time"
)

func TestHolidayDates(t *testing.T) {
	for _, c := range []struct {
		holidays, date string
		want           bool
	}{
		{"US", "2027-12-31", true}, // New Year's Day 2028, observed the year before
		{"US", "2027-07-04", true},
		{"US", "2027-07-05", true},
		{"US", "2027-07-06", false},
		{"JP", "2027-03-22", true},
		{"JP", "2026-09-22", true}, // between two holidays
		{"DE-BY", "2027-01-06", true},
		{"DE-BY", "2027-10-03", true}, // a state has the nation's too
		{"DE", "2027-01-06", false},
		{"GB, 2027-06-01..2027-06-02", "2027-06-02", true},
		{"GB, 2027-06-01..2027-06-02", "2027-06-03", false},
	} {
		// The date counts in the instant's own zone, far as that is from UTC.
		at := must(time.ParseInLocation(time.DateOnly, c.date, must(ParseZone("+14:00"))))
		if _, got := must(ParseHolidays(c.holidays)).On(at); got != c.want {
			t.Errorf("%s on %s: %v, want %v", c.holidays, c.date, got, c.want)
		}
	}
}
