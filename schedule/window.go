package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/holidays"
	"github.com/kube-offhours/offhours/internal/base/usertext"
)

const (
	minutesPerDay = 24 * 60
	everyWeekday  = 1<<7 - 1
)

// Hours is the windows in which a workload is awake. The zero value has none.
type Hours struct{ windows []hoursWindow }

// hoursWindow is one "[DAYS] FROM-TO [ZONE] [except HOLIDAYS]". It belongs to the day on which it opens.
type hoursWindow struct {
	// weekdays is a bit set. It has all seven if the window has dates.
	weekdays uint64
	// monthly has further days, which come once a month.
	monthly monthlyDays
	// dates is nil for a window that comes each week. Any set of days is read and kept as Holidays are.
	dates *Holidays
	span
	zone   *time.Location // nil: the schedule's
	except Holidays
}

const anyDate = `(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})`

var (
	exceptWord  = regexp.MustCompile(`(?i)[ ,]*(\(?)\bexcept\b:?`)
	windowDates = regexp.MustCompile(`(?i)\b(` + anyDate + `(?: ?(?:\.\.+|-+|[~/,]|to) ?` + anyDate + `)*)(?:T|\b)`)
	// monthByName is in a date such as "Dec 24" or "24 December".
	monthByName = regexp.MustCompile(`(?i)(?:^|[\d ,])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?:[\d ,.]|$)`)
	// looseDash stands between the days and the times, as in "Mon-Fri - 08:00-20:00".
	looseDash = regexp.MustCompile(`^ ?- | - ?$`)
	// dayAndTimeTwice is such as "Mon 08:00-Fri 20:00".
	dayAndTimeTwice = regexp.MustCompile(`(?i)\d ?(?:[ap]m)? ?(?:-|to) ?(?:[a-z]{2,}|` + anyDate + `) \d`)
)

// ParseHours reads windows separated by ";" or line ends. A window is "[DAYS] FROM-TO [ZONE] [except HOLIDAYS]", and its
// DAYS are weekdays and days of the month, or a date, or a range of dates. parseExcept reads the HOLIDAYS; ParseHolidays
// will do.
func ParseHours(text string, parseExcept func(string) (Holidays, error)) (Hours, error) {
	items := usertext.Split(text, ";")
	if len(items) == 0 {
		return Hours{}, errors.New(`it is empty; remove it, or write hours such as "Mon-Fri 08:00-20:00"`)
	}
	windows, err := parseEach(items, "windows", func(item string) (hoursWindow, error) { return parseWindow(item, parseExcept) })
	return Hours{windows}, err
}

// With returns the windows of both.
func (h Hours) With(other Hours) Hours { return Hours{slices.Concat(h.windows, other.windows)} }

// Len is the number of windows.
func (h Hours) Len() int { return len(h.windows) }

// parseWindow takes the parts out of the text one by one, beginning with those that are easiest to tell from the rest.
func parseWindow(whole string, parseExcept func(string) (Holidays, error)) (w hoursWindow, err error) {
	text, except, hasExcept := cutExcept(strings.ReplaceAll(whole, `"`, ""))
	if dates := windowDates.FindStringSubmatch(text); dates != nil {
		days, err := ParseHolidays(dates[1])
		if err != nil {
			return w, err
		}
		w.dates, text = &days, strings.Replace(text, dates[0], " ", 1)
	}

	spans := spanForm.FindAllStringSubmatch(text, 2)
	switch {
	case len(spans) > 0 && monthByName.MatchString(text):
		return w, errors.New(`a window's date needs a year, and is written in figures, as in "2027-12-24 09:00-12:00"`)
	case len(spans) == 0, strings.Contains(text, "*"), len(spans) > 1 && dayAndTimeTwice.MatchString(whole):
		return w, noSpanError(whole)
	case len(spans) > 1:
		return w, errors.New(`it has more than one span; name days as in Mon-Fri, and separate windows with ";"`)
	}
	if w.span, err = parseSpan(spans[0][1], spans[0][2]); err != nil {
		return w, err
	}
	before, after, _ := strings.Cut(text, spans[0][0])
	if err := w.readDaysAndZone(looseDash.ReplaceAllString(before, "") + " " + looseDash.ReplaceAllString(after, "")); err != nil {
		return w, err
	}
	if isDaily := w.weekdays == everyWeekday && w.dates == nil; !isDaily && midnight.MatchString(strings.ToLower(spans[0][1])) {
		return w, errors.New("midnight could begin or end the day; write 00:00, with the day that it begins")
	}
	if hasExcept {
		err = w.readExcept(except, parseExcept)
	}
	return w, err
}

func (w *hoursWindow) readExcept(text string, parse func(string) (Holidays, error)) (err error) {
	if text == "" {
		return errors.New(`nothing follows "except"; remove it, or name holidays such as JP or 2027-01-18`)
	}
	calendars := holidays.CalendarsIn(text)
	if i := slices.IndexFunc(calendars, isWeekday); i >= 0 {
		return fmt.Errorf(`%s is a day of the week, and "except" takes holidays; leave it out of the window's days, or write a country's code in capitals`,
			usertext.Quote(calendars[i]))
	}
	if w.except, err = parse(text); err != nil {
		return fmt.Errorf(`after "except", %w`, err)
	}
	return nil
}

// isWeekday reports whether a word names a day of the week. "Mo", "Th", "Fr" and "Sa" do, while "FR" is France.
func isWeekday(word string) bool {
	_, isName := lookUpName(strings.ToLower(word), weekdayNames)
	isCode := len(word) == 2 && word == strings.ToUpper(word)
	return isName && !isCode
}

func cutExcept(text string) (rest, except string, found bool) {
	word := exceptWord.FindStringSubmatch(text)
	if word == nil {
		return text, "", false
	}
	at := exceptWord.FindStringIndex(text)
	rest, except = text[:at[0]], text[at[1]:]
	if isInBrackets := word[1] != ""; isInBrackets {
		except = strings.TrimSuffix(except, ")")
	}
	return rest, strings.TrimSpace(except), true
}

func (w *hoursWindow) readDaysAndZone(text string) (err error) {
	days, _, hasCount, zones := takeApart(text)
	switch {
	case hasCount:
		return errors.New("a window has no count; use offhours/start-replicas, or offhours/start and offhours/stop for counts that change by the hour")
	case len(zones) > 1:
		return errors.New("it names a zone twice; keep one")
	case len(zones) == 1:
		if w.zone, err = ParseZone(zones[0]); err != nil {
			return err
		}
	}
	if w.monthly, days, err = cutMonthlyDays(strings.ToLower(days)); err != nil {
		return err
	}
	isMonthly := w.monthly != monthlyDays{}
	if hasWeeklyDays := !isMonthly || len(dayWords(days)) > 0; hasWeeklyDays {
		if w.weekdays, err = parseDays(rangeJoint.ReplaceAllString(days, "-")); err != nil {
			return err
		}
	}
	if w.dates != nil && (w.weekdays != everyWeekday || isMonthly) {
		return errors.New(`it has both weekdays and dates; keep one, or write two windows separated by ";"`)
	}
	return nil
}

// noSpanError guesses what was meant by a text without a FROM-TO.
func noSpanError(text string) error {
	switch _, asEntry := parseEntry(text, false); {
	case errors.Is(asEntry, ErrMonthlyDay):
		example, _ := HoursFor(text, "")
		return fmt.Errorf("it has no span of time; write a window such as %q", example)
	case strings.Contains(text, "*") || strings.HasPrefix(text, "@"):
		return errors.New(`cron belongs in offhours/start and offhours/stop; here write a window such as "Mon-Fri 08:00-20:00"`)
	case dayAndTimeTwice.MatchString(text):
		return errors.New(`a window lasts a day at most; write several, such as "Mon 08:00-24:00; Tue-Thu 00:00-24:00; Fri 00:00-20:00"`)
	case exceptWord.MatchString(text):
		return errors.New(`it has no span before "except"; write one such as "Mon-Fri 08:00-20:00 except JP"`)
	default:
		return errors.New(`it has no span of time; write one such as "Mon-Fri 08:00-20:00", or "Mon-Fri 00:00-24:00" for whole days, or on-demand alone`)
	}
}

func (w hoursWindow) equal(other hoursWindow) bool {
	sameDates := w.dates == other.dates
	if w.dates != nil && other.dates != nil {
		sameDates = w.dates.equal(*other.dates)
	}
	sameDays := sameDates && w.weekdays == other.weekdays && w.monthly == other.monthly && w.except.equal(other.except)
	return sameDays && w.span == other.span && w.zone.String() == other.zone.String()
}
