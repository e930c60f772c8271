package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// Some crons name days of the month with #, L and W. A CronJob's does not, and neither do starts and stops. Hours can say
// nearly all of them.

// ErrMonthlyDay is in the error for a start or a stop that names such a day. HoursFor finds what to write instead.
var ErrMonthlyDay = errors.New("is not supported in a start or a stop")

var (
	nthWeekday  = regexp.MustCompile(`^([a-z]+|[0-7])(?:#([1-5])|#?l)$`)
	nearestWork = regexp.MustCompile(`^(\d\d?)w$`)
)

// monthlyDayError refuses an item of an entry.
func monthlyDayError(item string) error {
	if hasNumberedWeekday := nthWeekday.MatchString(item) && !firstWord.MatchString(item); hasNumberedWeekday {
		return fmt.Errorf("%s %w (here 1 is Monday, and in Quartz it is Sunday)", usertext.Quote(strings.ToUpper(item)), ErrMonthlyDay)
	}
	return fmt.Errorf("%s %w", usertext.Quote(strings.ToUpper(item)), ErrMonthlyDay)
}

// monthlyWeekday translates an item of cron's day of week, such as "sun#3" or "5l", to a window's DAYS.
func monthlyWeekday(item string) (days string, ok bool) {
	parts := nthWeekday.FindStringSubmatch(item)
	if parts == nil {
		return "", false
	}
	weekday, err := weekdayField.value(parts[1])
	ordinal := "last"
	if parts[2] != "" {
		ordinal = ordinalText(usertext.Number(parts[2]))
	}
	return ordinal + " " + time.Weekday(weekday % 7).String()[:3], err == nil
}

// monthlyDate is monthlyWeekday for the day of month. For the weekday nearest to a date, it gives the workday that is about
// as far into the month, and isExact is false.
func monthlyDate(item string) (days string, isExact bool) {
	if days, ok := map[string]string{"l": "last day", "lw": "last workday", "1w": "first workday"}[item]; ok {
		return days, true
	}
	if parts := nearestWork.FindStringSubmatch(item); parts != nil {
		return ordinalText((usertext.Number(parts[1])*5+6)/7) + " workday", false
	}
	if item != "" && digits.FindString(item) == item {
		return ordinalText(usertext.Number(item)) + " day", true
	}
	return "", false
}

// An outline is an entry in the terms of a window.
type outline struct {
	days, zone string
	minute     int
	// isExact is false if the entry says more than that.
	isExact bool
}

// HoursFor returns the hours that say what some starts and stops try to say with monthly days. Where no hours say just that,
// it returns an example that is as near as it can find, and isExact is false.
func HoursFor(starts, stops string) (hours string, isExact bool) {
	const example = "last Fri 08:00-20:00"
	opening, closing := outlinesOf(starts), outlinesOf(stops)
	isExact = len(opening) > 0 && len(closing) > 0
	isMonthly := func(o outline) bool { return anOrdinal.MatchString(o.days) }
	if i := slices.IndexFunc(closing, isMonthly); i >= 0 && !slices.ContainsFunc(opening, isMonthly) {
		opening = append(opening, outline{days: closing[i].days, zone: closing[i].zone})
	}
	var windows []string
	for _, start := range opening {
		// A start is ended by the next stop that is for its own days, or for every day.
		endsIt := func(stop outline) bool {
			return stop.days == "" || (stop.days == start.days && stop.minute > start.minute)
		}
		wait := func(stop outline) int { return (stop.minute - start.minute + minutesPerDay - 1) % minutesPerDay }
		slices.SortStableFunc(closing, func(a, b outline) int { return cmp.Compare(wait(a), wait(b)) })
		stop := outline{minute: minutesPerDay}
		if i := slices.IndexFunc(closing, endsIt); i >= 0 {
			stop = closing[i]
		} else if len(closing) > 0 {
			stop.minute = closing[0].minute
		}
		isExact = isExact && start.isExact && stop.isExact && start.zone == stop.zone
		windows = append(windows, strings.TrimSpace(fmt.Sprint(start.days, " ", span{start.minute, stop.minute}, " ", start.zone)))
	}
	hours = strings.Join(windows, "; ")
	if _, err := ParseHours(hours, ParseHolidays); err != nil || !anOrdinal.MatchString(hours) {
		return example, false
	}
	return hours, isExact
}

func outlinesOf(entries string) (outlines []outline) {
	for _, entry := range usertext.Split(entries, ";") {
		text, _, hasCount, zones := takeApart(entry)
		days, plain, isExact := splitMonthlyDays(strings.ToLower(text))
		parsed, err := parseEntry(plain, false)
		if err != nil {
			continue
		}
		if days == "" && parsed.weekdays&everyWeekday != everyWeekday {
			var weekly [7]bool
			for sinceMonday := range weekly {
				weekly[sinceMonday] = has(parsed.weekdays, int(weekdayOf(sinceMonday)))
			}
			days = daysText(weekly)
		}
		times := slices.Collect(parsed.times.upFrom(0))
		isEveryMonth := parsed.months&parsed.daysOfMonth&starBit != 0
		outlines = append(outlines, outline{days, strings.Join(zones, " "), times[0], isExact && isEveryMonth && len(times) == 1 && !hasCount})
	}
	return outlines
}

// splitMonthlyDays takes the monthly days out of an entry, and returns them as a window's DAYS.
func splitMonthlyDays(entry string) (days, rest string, isExact bool) {
	const dateField, weekField = 2, 4
	words := cronWords(entry)
	if !isCron(entry) || len(words) != len(cronFields) {
		if item := cronOrdinal.FindString(entry); item != "" {
			days, isExact = monthlyWeekday(item)
			return days, strings.Replace(entry, item, "", 1), isExact
		}
		first := monthlyForm.FindStringIndex(entry)
		if first == nil {
			return "", entry, true
		}
		return entry[first[0]:first[1]], entry[:first[0]] + entry[first[1]:], true
	}
	var weekly, monthly []string
	isExact = true
	for item := range strings.SplitSeq(words[dateField], ",") {
		meant, isSame := monthlyDate(item)
		if meant != "" {
			monthly = append(monthly, meant)
		}
		isExact = isExact && (isSame || item == "*" || item == "?")
	}
	for item := range strings.SplitSeq(words[weekField], ",") {
		if meant, ok := monthlyWeekday(item); ok {
			monthly = append(monthly, meant)
		} else if item != "*" && item != "?" {
			weekly = append(weekly, item)
		}
	}
	if len(monthly) == 0 {
		return "", entry, true
	}
	words[dateField], words[weekField] = "*", "*"
	return strings.Join(monthly, ", "), strings.Join(words, " "), isExact && len(weekly) == 0
}
