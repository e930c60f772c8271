package schedule

import (
	"time"

	"github.com/kube-offhours/offhours/internal/base/holidays"
	"github.com/kube-offhours/offhours/internal/base/zones"
)

const (
	secondsPerDay = 24 * 60 * 60
	// horizon bounds every walk over the calendar. February 29 can be eight years away.
	horizon day = 9 * 366
)

// day is a calendar date in no zone, counted from 1970-01-01.
type day int64

// wallTime is what a clock on a wall reads, in seconds from 1970-01-01 00:00 on that clock.
type wallTime int64

func dateOf(t time.Time) day { return day(holidays.DayOf(t)) }

func (d day) midnight() time.Time { return holidays.Day(d).Midnight() }

func (d day) weekday() time.Weekday { return d.midnight().Weekday() }

func (d day) at(minute int) wallTime { return wallTime(int64(d)*secondsPerDay + int64(minute)*60) }

// minuteOf returns the minute of this day in which a wall time lies. It is the first or the last minute for a time on
// another day.
func (d day) minuteOf(w wallTime) int { return int(min(max((w-d.at(0))/60, 0), 24*60-1)) }

func wallTimeOf(t time.Time, zone *time.Location) wallTime {
	_, offset := t.In(zone).Zone()
	return wallTime(t.Unix() + int64(offset))
}

func (w wallTime) in(zone *time.Location) time.Time {
	return zones.Instant(time.Unix(int64(w), 0), zone)
}
