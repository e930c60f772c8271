package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// A dayUnit is the days that an ordinal counts. The first seven are the weekdays, as time.Weekday numbers them.
type dayUnit int

const (
	// workdays are Monday to Friday, without holidays.
	workdays dayUnit = 7 + iota
	allDays
	unitCount
)

// lastOfMonth stands for "last" among the ordinals, which begin at 1.
const lastOfMonth = 0

// monthlyDays is days such as "3rd Sun" and "last workday". It has a bit set of ordinals for each unit.
type monthlyDays [unitCount]uint64

var ordinalWords = []string{lastOfMonth: "last", "first", "second", "third", "fourth", "fifth"}

const ordinalForm = `\b(?:\d\d?(?:st|nd|rd|th)|first|second|third|fourth|fifth|last)\b`

var (
	anOrdinal = regexp.MustCompile(ordinalForm)
	// monthlyForm captures "every", the ordinals, the unit, and "of the month".
	monthlyForm = regexp.MustCompile(`(\bevery )?(?:\bthe )?(` + ordinalForm + `(?:(?:, ?| ?[&/+] ?|,? and )` + ordinalForm + `)*)` +
		` ((?:work|working|business) days?|[a-z]+)\b((?: (?:of|in) (?:the|each|every|a) month)?)`)
	workdayForm = regexp.MustCompile(`^(?:work ?|working |business )days?$`)
	// cronOrdinal is such as "sun#3".
	cronOrdinal = regexp.MustCompile(`[a-z]+#\d`)
)

// cutMonthlyDays takes the monthly days off the end of a window's DAYS, which are in lower case.
func cutMonthlyDays(text string) (days monthlyDays, weekly string, _ error) {
	if meant, ok := monthlyWeekday(cronOrdinal.FindString(text)); ok {
		return days, "", fmt.Errorf("# belongs to cron; write %s", meant)
	}
	first := monthlyForm.FindStringIndex(text)
	if first == nil {
		first = []int{len(text)}
	}
	weekly, monthly := text[:first[0]], text[first[0]:]
	for _, parts := range monthlyForm.FindAllStringSubmatch(monthly, -1) {
		saysEvery, saysMonth := parts[1] != "", parts[4] != ""
		if saysEvery && !saysMonth && parts[2] != "last" {
			return days, "", fmt.Errorf(`%s could count weeks or days of the month; leave out "every", or list the dates`, usertext.Quote(parts[0]))
		}
		if err := days.add(parts[2], parts[3]); err != nil {
			return days, "", err
		}
	}
	switch rest := dayWords(monthlyForm.ReplaceAllString(monthly, " ")); {
	case anOrdinal.MatchString(weekly), slices.ContainsFunc(rest, anOrdinal.MatchString):
		return days, "", errors.New(`an ordinal needs its day right after it, as in "3rd Sun", "1st and 3rd Sat" or "last workday"`)
	case len(rest) > 0:
		// In "1st Sat, Sun", the Sunday could be the first or each one.
		return days, "", fmt.Errorf("%s follows a day of the month; give each day its own ordinal, and put the weekly days first", usertext.Quote(rest[0]))
	}
	return days, weekly, nil
}

func (m *monthlyDays) add(ordinals, unitText string) error {
	weekday, isWeekday := lookUpName(unitText, weekdayNames)
	unit, most := dayUnit(weekday), 5
	switch {
	case workdayForm.MatchString(unitText):
		unit, most = workdays, 23
	case unitText == "day" || unitText == "days":
		unit, most = allDays, 31
	case !isWeekday:
		return fmt.Errorf(`%s cannot be counted; write a day such as "3rd Sun", "first workday" or "last day"`, usertext.Quote(unitText))
	}
	for _, word := range anOrdinal.FindAllString(ordinals, -1) {
		nth := slices.Index(ordinalWords, word)
		if isInFigures := nth < 0; isInFigures {
			if nth = usertext.Number(digits.FindString(word)); nth < 1 || nth > most {
				return fmt.Errorf("no month has a %s %s; write 1st to %s, or last", word, unitText, ordinalText(most))
			}
		}
		m[unit] |= 1 << nth
	}
	return nil
}

var digits = regexp.MustCompile(`\d+`)

// ordinalText writes a number as in "3rd".
func ordinalText(n int) string {
	suffix := "th"
	if ones := n % 10; ones >= 1 && ones <= 3 && n/10 != 1 {
		suffix = []string{"st", "nd", "rd"}[ones-1]
	}
	return fmt.Sprint(n, suffix)
}

// has reports whether d is one of the days.
func (m monthlyDays) has(d day, isHoliday func(day) bool) bool {
	if m == (monthlyDays{}) {
		return false
	}
	midnight := d.midnight()
	first, last := d-day(midnight.Day()-1), dateOf(midnight.AddDate(0, 1, -midnight.Day()))
	isAmong := func(ordinals uint64, nth day, isLast bool) bool {
		return has(ordinals, int(nth)) || (isLast && has(ordinals, lastOfMonth))
	}
	if isAmong(m[d.weekday()], (d-first)/7+1, d+7 > last) || isAmong(m[allDays], d-first+1, d == last) {
		return true
	}
	if m[workdays] == 0 {
		return false
	}
	// Counting stops once it has enough, as a search for a firing asks about thousands of days.
	workdaysIn := func(from, to, enough day) (count day) {
		for other := from; other <= to && count < enough; other++ {
			if weekday := other.weekday(); weekday != time.Saturday && weekday != time.Sunday && !isHoliday(other) {
				count++
			}
		}
		return count
	}
	pastHighest := day(bits.Len64(m[workdays]))
	return workdaysIn(d, d, 1) == 1 && isAmong(m[workdays], workdaysIn(first, d, pastHighest), workdaysIn(d+1, last, 1) == 0)
}

// dayWords splits DAYS into its words, without those that only fill.
func dayWords(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,/&+.:@", r) })
	return slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillerWords, word) })
}
