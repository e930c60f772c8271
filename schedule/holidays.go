package schedule

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kube-offhours/offhours/internal/usertext"
)

// Holidays is a set of days on which nothing starts. The zero value has none.
type Holidays struct {
	calendars []string
	ranges    []dayRange
	// blocks has a *dayBlock for each stretch that a walk has crossed, so that a day costs the same with any list.
	blocks *sync.Map
}

const daysInBlock = 512

type dayBlock [daysInBlock]bool

type dayRange struct{ first, last day }

var (
	yearFirstDate = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)
	yearLastDate  = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$`)
	dateJoint     = regexp.MustCompile(`(?i) ?(?:\.\.+|~|--| - | to ) ?`)
	dashedRange   = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?)[-/](\d{4}\D.*)$`)
)

// ParseHolidays reads a comma-separated list of calendars (JP, DE-BY), dates, and ranges of dates
// (2026-12-28..2027-01-03), or "none".
func ParseHolidays(text string) (Holidays, error) {
	items := usertext.Split(dateJoint.ReplaceAllString(usertext.Clean(text), ".."), ",; ")
	if len(items) == 0 {
		return Holidays{}, errors.New(`it is empty; remove it, or write "none"`)
	}
	holidays := Holidays{blocks: &sync.Map{}}
	for _, item := range items {
		switch {
		case strings.EqualFold(item, "none"):
			if len(items) > 1 {
				return Holidays{}, errors.New(`"none" must stand alone`)
			}
		case firstWord.MatchString(item):
			code, err := parseCalendar(item)
			if err != nil {
				return Holidays{}, err
			}
			holidays.calendars = append(holidays.calendars, code)
		default:
			days, err := parseDayRange(item)
			if err != nil {
				return Holidays{}, err
			}
			holidays.ranges = append(holidays.ranges, days)
		}
	}
	slices.Sort(holidays.calendars)
	holidays.calendars = slices.Compact(holidays.calendars)
	return holidays, nil
}

func parseCalendar(text string) (string, error) {
	code := strings.ReplaceAll(strings.ToUpper(text), "_", "-")
	if calendars[code] != nil {
		return code, nil
	}
	country, _, _ := strings.Cut(code, "-")
	if country == "UK" {
		country = "GB"
	}
	ofCountry := slices.DeleteFunc(slices.Sorted(maps.Keys(calendars)), func(known string) bool {
		return known != country && !strings.HasPrefix(known, country+"-")
	})
	if len(ofCountry) > 0 {
		return "", fmt.Errorf("there is no such calendar as %s; write one of %s", usertext.Quote(text), strings.Join(ofCountry, ", "))
	}
	return "", fmt.Errorf("there is no such calendar as %s; write a code such as JP, US or DE-BY, or list the dates", usertext.Quote(text))
}

func parseDayRange(text string) (days dayRange, err error) {
	from, to, isRange := strings.Cut(dashedRange.ReplaceAllString(text, "$1..$2"), "..")
	if !isRange {
		to = from
	}
	if days.first, err = parseDay(from); err != nil {
		return days, err
	}
	if days.last, err = parseDay(to); err != nil {
		return days, err
	}
	if days.last < days.first {
		return days, fmt.Errorf("the range ends before it begins; write %s..%s", to, from)
	}
	return days, nil
}

func parseDay(text string) (day, error) {
	if parts := yearLastDate.FindStringSubmatch(text); parts != nil {
		a, b, year := number(parts[1]), number(parts[2]), parts[3]
		if a > 12 || b > 12 || a == b {
			return 0, fmt.Errorf("%s does not begin with the year; write %s-%02d-%02d", text, year, min(a, b), max(a, b))
		}
		return 0, fmt.Errorf("day and month are ambiguous in %s; write %s-%02d-%02d or %s-%02d-%02d", text, year, b, a, year, a, b)
	}
	parts := yearFirstDate.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%s is not a date; write one such as 2027-01-31", usertext.Quote(text))
	}
	date, err := time.Parse("2006-1-2", strings.Join(parts[1:], "-"))
	if err != nil {
		return 0, fmt.Errorf("there is no such date as %s", text)
	}
	return dateOf(date), nil
}

// On tells whether the date that t has in its own zone is a holiday, and its name if it comes from a calendar.
func (h Holidays) On(t time.Time) (name string, ok bool) { return h.lookUp(dateOf(t)) }

func (h Holidays) has(d day) bool {
	if len(h.calendars)+len(h.ranges) == 0 {
		return false
	}
	first := d &^ (daysInBlock - 1)
	block, ok := h.blocks.Load(first)
	if !ok {
		var days dayBlock
		for i := range days {
			_, days[i] = h.lookUp(first + day(i))
		}
		block, _ = h.blocks.LoadOrStore(first, &days)
	}
	return block.(*dayBlock)[d-first]
}

func (h Holidays) lookUp(d day) (name string, ok bool) {
	for _, code := range h.calendars {
		if name, ok := holidaysOf(calendarYear{code, d.midnight().Year()})[d]; ok {
			return name, true
		}
	}
	return "", slices.ContainsFunc(h.ranges, func(r dayRange) bool { return r.first <= d && d <= r.last })
}

type calendarYear struct {
	code string
	year int
}

// The lock also guards the library, whose Japanese calendar writes to shared values as it calculates.
var (
	calendarLock  sync.Mutex
	calendarYears = map[calendarYear]map[day]string{}
)

func holidaysOf(key calendarYear) map[day]string {
	calendarLock.Lock()
	defer calendarLock.Unlock()
	if days, ok := calendarYears[key]; ok {
		return days
	}
	days := map[day]string{}
	for year := key.year - 1; year <= key.year+1; year++ { // New Year's Day can be observed in December
		for _, holiday := range calendars[key.code] {
			actual, observed := holiday.Calc(year)
			if observed.Year() == key.year {
				days[dateOf(observed)] = holiday.Name + " (observed)"
			}
			if actual.Year() == key.year {
				days[dateOf(actual)] = holiday.Name
			}
		}
	}
	calendarYears[key] = days
	return days
}

func (h Holidays) equal(other Holidays) bool {
	return slices.Equal(h.calendars, other.calendars) && slices.Equal(h.ranges, other.ranges)
}
