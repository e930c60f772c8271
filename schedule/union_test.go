package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func ofHours(text, holidays string) *Schedule {
	return must(New(Spec{Hours: must(ParseHours(text, ParseHolidays)), Holidays: must(ParseHolidays(holidays))}))
}

// plainWindow is a window as the docs describe it, with its days spelt out.
type plainWindow struct {
	text           string
	zone           *time.Location
	isOneOfItsDays func(date time.Time) bool
	from, to       time.Duration
	except         string
	// holiday is the schedule's, or empty for a window that has dates.
	holiday string
}

// someMonthlyDay returns a day such as "2nd workday" that is likely to lie near a date, and a test for it that lists the
// month's days.
func someMonthlyDay(random *rand.Rand, near string, holidays ...string) (text string, isIt func(time.Time) bool) {
	sample := must(time.Parse(time.DateOnly, near))
	unit := []string{sample.Weekday().String(), "workday", "workday", "day"}[random.IntN(4)]
	counted := func(of time.Time) (dates []time.Time) {
		for date := of.AddDate(0, 0, 1-of.Day()); date.Month() == of.Month(); date = date.AddDate(0, 0, 1) {
			isWorkday := date.Weekday()%6 != 0 && !slices.Contains(holidays, date.Format(time.DateOnly))
			if unit == "day" || unit == date.Weekday().String() || (unit == "workday" && isWorkday) {
				dates = append(dates, date)
			}
		}
		return dates
	}
	index := slices.IndexFunc(counted(sample), func(date time.Time) bool { return !date.Before(sample) })
	if index < 0 || index >= len(counted(sample))-2 {
		return "last " + unit, func(date time.Time) bool { return slices.Index(counted(date), date) == len(counted(date))-1 }
	}
	return ordinalText(index+1) + " " + unit, func(date time.Time) bool { return slices.Index(counted(date), date) == index }
}

func newPlainWindow(random *rand.Rand, zone *time.Location, someDate func() string, holiday string) plainWindow {
	minutes := []int{0, 0, 30, 60, 120, 130, 150, 180, 8 * 60, 12 * 60, 20 * 60, 23 * 60, 23*60 + 59, 24 * 60}
	from, to := minutes[random.IntN(len(minutes)-1)], minutes[random.IntN(len(minutes))]
	w := plainWindow{zone: zone, from: time.Duration(from) * time.Minute, to: time.Duration(to) * time.Minute, except: someDate(), holiday: holiday}
	if to <= from {
		w.to += 24 * time.Hour
	} else if to == 23*60+59 {
		w.to = 24 * time.Hour
	}
	var days []string
	for weekday := range time.Weekday(7) {
		if random.IntN(4) > 0 || weekday == time.Sunday {
			days = append(days, weekday.String())
		}
	}
	daysText := strings.Join(days, ",")
	w.isOneOfItsDays = func(date time.Time) bool { return slices.Contains(days, date.Weekday().String()) }
	switch random.IntN(4) {
	case 1:
		daysText, w.isOneOfItsDays = someMonthlyDay(random, someDate(), w.except, holiday)
		other, isOther := someMonthlyDay(random, someDate(), w.except, holiday)
		isFirst := w.isOneOfItsDays
		daysText, w.isOneOfItsDays = daysText+", "+other, func(date time.Time) bool { return isFirst(date) || isOther(date) }
	case 0:
		w.holiday = ""
		a, b := someDate(), someDate()
		first, last := min(a, b), max(a, b)
		daysText = first + ".." + last
		w.isOneOfItsDays = func(date time.Time) bool {
			return first <= date.Format(time.DateOnly) && date.Format(time.DateOnly) <= last
		}
	}
	w.text = fmt.Sprintf("%s %02d:%02d-%02d:%02d %s except %s", daysText, from/60, from%60, to/60, to%60, zone, w.except)
	return w
}

// markOpenMinutes uses the highest reading that the zone's clocks have shown so far. So a skipped time comes at the
// end of the gap, and a repeated one comes once.
func (w plainWindow) markOpenMinutes(open []bool, begin time.Time) {
	var highest time.Time
	isOpenOn := map[time.Time]bool{}
	for i := range open {
		now := begin.Add(time.Duration(i) * time.Minute).In(w.zone)
		if reading := time.Date(now.Year(), now.Month(), now.Day(), now.Hour(), now.Minute(), 0, 0, time.UTC); reading.After(highest) {
			highest = reading
		}
		today := highest.Truncate(24 * time.Hour)
		for _, date := range []time.Time{today.Add(-24 * time.Hour), today} {
			if _, isKnown := isOpenOn[date]; !isKnown {
				isOpenOn[date] = w.isOneOfItsDays(date) && !slices.Contains([]string{w.except, w.holiday}, date.Format(time.DateOnly))
			}
			since := highest.Sub(date)
			open[i] = open[i] || (since >= w.from && since < w.to && isOpenOn[date])
		}
	}
}

func TestHoursAgainstAReadingByTheMinute(t *testing.T) {
	zones := []string{
		"Europe/Berlin", "America/New_York", "Africa/Cairo", "America/Santiago", "America/Havana", "Australia/Lord_Howe",
		"Antarctica/Troll", "America/Nuuk", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kolkata",
	}
	compared := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		someZone := func() *time.Location { return must(ParseZone(zones[random.IntN(len(zones))])) }
		middle := time.Date(2026+random.IntN(4), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, someZone())
		if _, shift := middle.ZoneBounds(); !shift.IsZero() {
			middle = shift.Truncate(time.Minute)
		}
		someDate := func() string { return middle.AddDate(0, 0, random.IntN(9)-4).Format(time.DateOnly) }
		begin, open, holiday := middle.Add(-5*24*time.Hour), make([]bool, 10*minutesPerDay), someDate()
		var texts []string
		for _, zone := range []*time.Location{middle.Location(), someZone(), middle.Location()}[:1+random.IntN(3)] {
			w := newPlainWindow(random, zone, someDate, holiday)
			w.markOpenMinutes(open, begin)
			texts = append(texts, w.text)
		}

		var want []Firing
		for i := 1; i < len(open); i++ {
			if open[i] != open[i-1] {
				want = append(want, Firing{At: begin.Add(time.Duration(i) * time.Minute), Start: open[i]})
			}
		}
		s := ofHours(strings.Join(texts, ";"), holiday)
		if isAsleep := s.Around(begin).IsAsleep(); isAsleep == open[0] {
			t.Fatalf("seed %d, %q: asleep = %v at %v", seed, texts, isAsleep, begin.UTC())
		}
		for i := range max(len(want)-2, 0) {
			nextStart, nextStop := want[i+1], want[i+2]
			if want[i].Start {
				nextStart, nextStop = nextStop, nextStart
			}
			for _, at := range []time.Time{want[i].At, want[i+1].At.Add(-1)} {
				s.recent = [2]foundWindow{}
				w := s.Around(at)
				if got, want := shown(w.Latest, w.Next, w.NextStart, w.NextStop), shown(want[i], want[i+1], nextStart, nextStop); got != want {
					t.Fatalf("seed %d, %q, holiday %s, at %v:\n got %s\nwant %s", seed, texts, holiday, at.UTC(), got, want)
				}
				compared++
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d instants were compared", compared)
	}
}

func shown(firings ...Firing) string {
	var words []string
	for _, f := range firings {
		switch {
		case f.IsZero():
			words = append(words, "none")
		case f.Start:
			words = append(words, f.At.UTC().Format("start 2006-01-02 15:04"))
		default:
			words = append(words, f.At.UTC().Format("stop 2006-01-02 15:04"))
		}
	}
	return strings.Join(words, ", ")
}

func TestHoursThatRarelyFire(t *testing.T) {
	now := time.Date(2027, 1, 12, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		hours, holidays string
		isAsleep        bool
		want            string // the latest firing, the next start and the next stop
	}{
		{"00:00-24:00 Europe/Berlin", "none", false, "none, none, none"},
		{"06:00-18:00; 18:00-06:00", "2031-05-05", false, "none, start 2031-05-06 06:00, stop 2031-05-05 06:00"},
		{"08:00-20:00", "0001-01-01..9999-12-31", true, "none, none, none"},
		{"2034-03-01 08:00-20:00", "none", true, "none, start 2034-03-01 08:00, stop 2034-03-01 20:00"},
		{"9999-12-31 08:00-20:00", "none", true, "none, none, none"},
		{"2020-03-01 08:00-20:00", "none", true, "stop 2020-03-01 20:00, none, none"},
		{"2027-01-01..9999-12-31 00:00-24:00", "none", false, "start 2027-01-01 00:00, none, none"},
	} {
		s := ofHours(c.hours, c.holidays)
		w := s.Around(now)
		if got := shown(w.Latest, w.NextStart, w.NextStop); got != c.want || w.IsAsleep() != c.isAsleep {
			t.Errorf("%s: got %s, asleep = %v; want %s", c.hours, got, w.IsAsleep(), c.want)
		}
		if s.Around(now.AddDate(0, 6, 0)); s.recent[1] != (foundWindow{}) {
			t.Errorf("%s: the walk to the horizon was made again", c.hours)
		}
	}
}

func TestMonthlyDays(t *testing.T) {
	for _, c := range []struct{ days, holidays, want string }{
		{"3rd Sun", "none", "01-17 02-21 03-21 04-18 05-16"},
		{"second Tuesday", "2027-02-09", "01-12 03-09 04-13 05-11"},
		{"5th Fri", "none", "01-29 04-30"},
		{"last Fri", "none", "01-29 02-26 03-26 04-30 05-28"},
		{"first workday", "none", "01-01 02-01 03-01 04-01 05-03"},
		{"first workday", "JP", "01-04 02-01 03-01 04-01 05-06"},
		{"last workday", "US", "01-29 02-26 03-31 04-30 05-28"},
		{"last day", "none", "01-31 02-28 03-31 04-30 05-31"},
		{"1st and last Mon", "Feb 1..May 31", "01-04 01-25"},
	} {
		s, begin := ofHours(c.days+" 08:00-20:00", c.holidays), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		var got []string
		for at := s.Around(begin).NextStart.At; at.Before(begin.AddDate(0, 5, 0)); at = s.Around(at).NextStart.At {
			got = append(got, at.Format("01-02"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with the holidays %s: got %v, want %s", c.days, c.holidays, got, c.want)
		}
	}
}

func TestTheCallerReadsExcept(t *testing.T) {
	var got string
	_, err := ParseHours("Mon-Fri 9-19 Asia/Kolkata EXCEPT IN-KA, not Eid (observed)", func(text string) (Holidays, error) {
		got = text
		return Holidays{}, nil
	})
	if want := "IN-KA, not Eid (observed)"; err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
