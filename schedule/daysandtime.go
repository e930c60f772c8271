package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

var (
	// timeOfDay captures hour, minute, second, and the a or p of am or pm.
	timeOfDay  = regexp.MustCompile(`(\d+)(?:[:.h](\d+))?(?::(\d+))?(?: ?([ap])\.?m\b\.?)?`)
	timeSpan   = regexp.MustCompile(`\d ?([ap]\.?m\.?)? ?(-|until|till) ?\d`)
	rangeJoint = regexp.MustCompile(`\.? ?(?:-+|~|\.\.+| to | through | thru ) ?`)
	noon       = regexp.MustCompile(`(\b12(:00)? ?)?noon`)
	midnight   = regexp.MustCompile(`(\b12(:00)? ?)?midnight`)

	dayGroups = map[string]string{
		"daily": "sun-sat", "everyday": "sun-sat", "day": "sun-sat",
		"weekday": "mon-fri", "weekdays": "mon-fri", "workdays": "mon-fri",
		"weekend": "sat-sun", "weekends": "sat-sun",
	}
	fillerWords = []string{"at", "on", "and", "every", "from"}
	timeWords   = []string{"a", "p", "am", "pm", "noon", "midnight"}
)

func isDayOrTimeWord(word string) bool {
	_, isDay := lookUpName(word, weekdayNames)
	return isDay || dayGroups[word] != "" || slices.Contains(timeWords, word)
}

// parseDaysAndTime reads "[DAYS] TIME", in either order.
func parseDaysAndTime(text string) (pattern, error) {
	if monthly := cmp.Or(monthlyForm.FindString(strings.ToLower(text)), cronOrdinal.FindString(strings.ToLower(text))); monthly != "" {
		return pattern{}, monthlyDayError(monthly)
	}
	dashSeparates := strings.Contains(text, " - ") // perhaps the days from the time
	text = noon.ReplaceAllString(rangeJoint.ReplaceAllString(strings.ToLower(text), "-"), "12:00")
	saysMidnight := midnight.MatchString(text)
	text = midnight.ReplaceAllString(text, "00:00")

	times := timeOfDay.FindAllStringSubmatch(text, 2)
	switch {
	case len(times) == 0:
		return pattern{}, errors.New(`it names no time of day; write one such as "Mon-Fri 08:00", or five cron fields`)
	case timeSpan.MatchString(text):
		return pattern{}, errors.New(`it has a span; write that in offhours/hours, or the beginning in offhours/start and the end in offhours/stop`)
	case len(times) > 1:
		return pattern{}, errors.New(`it has more than one time; separate entries with ";"`)
	}
	minute, err := minuteOfDay(times[0][1], times[0][2], times[0][3], times[0][4])
	if err != nil {
		return pattern{}, err
	}
	days := strings.Replace(text, times[0][0], " ", 1)
	if dashSeparates {
		days = strings.Trim(days, " -")
	}
	weekdays, err := parseDays(days)
	if err != nil {
		return pattern{}, err
	}
	if saysMidnight && weekdays != everyWeekday {
		return pattern{}, errors.New("midnight could begin or end the day; write 00:00 or 24:00")
	}
	if minute == minutesPerDay {
		minute, weekdays = 0, (weekdays<<1|weekdays>>6)&everyWeekday
	}
	p := pattern{daysOfMonth: star, months: star, weekdays: weekdays}
	p.times[minute/60] = 1 << (minute % 60)
	return p, nil
}

func minuteOfDay(hourText, minuteText, secondText, half string) (int, error) {
	hour, minute := usertext.Number(hourText), usertext.Number(minuteText)
	switch {
	case len(hourText) > 2 || len(minuteText) != 0 && len(minuteText) != 2:
		return 0, errors.New("the time is not written as HH:MM, such as 08:00")
	case hour > 24:
		return 0, fmt.Errorf("there is no hour %d; write 00:00 to 24:00", hour)
	case minute > 59:
		return 0, fmt.Errorf("there is no minute %d; write 0 to 59", minute)
	case hour == 24 && minute > 0:
		return 0, fmt.Errorf("the day ends at 24:00; write 00:%02d on the next day", minute)
	case usertext.Number(secondText) != 0:
		return 0, errors.New("seconds are not supported; write HH:MM")
	case half != "" && (hour < 1 || hour > 12):
		return 0, fmt.Errorf("there is no hour %d with %sm; write %02d:%02d", hour, half, hour, minute)
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	case minuteText == "" && hour >= 1 && hour <= 12:
		return 0, fmt.Errorf("%d could be morning or evening; write %02d:00 or %02d:00", hour, hour, hour+12)
	case minuteText == "":
		return 0, fmt.Errorf("the time has no minutes; write %02d:00", hour)
	}
	return hour*60 + minute, nil
}

// parseDays returns a bit set of weekdays; no days mean all of them.
func parseDays(text string) (uint64, error) {
	var weekdays uint64
	for _, word := range dayWords(text) {
		if group, ok := dayGroups[word]; ok {
			word = group
		}
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, firstOK := lookUpName(from, weekdayNames)
		last, lastOK := lookUpName(to, weekdayNames)
		if !firstOK || !lastOK {
			return 0, fmt.Errorf("%s is no day and no zone; write days such as Mon-Fri, Sat,Sun or weekdays", usertext.Quote(word))
		}
		for i := range (last-first+7)%7 + 1 {
			weekdays |= 1 << ((first + i) % 7)
		}
	}
	return cmp.Or(weekdays, everyWeekday), nil
}
