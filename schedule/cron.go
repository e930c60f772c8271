package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// robfig/cron gives the meaning of an expression, as it does for a CronJob. Each field is checked here first, because
// that parser accepts nonsense ("*-5", ",", "*/90"), refuses day 7 and FRI-MON, and has messages that name no fix.

type cronField struct {
	name      string
	low, high int
	names     []string // from low on
	isDay     bool
}

var (
	weekdayNames = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	monthNames   = []string{
		"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december",
	}
	weekdayField = cronField{name: "day of week", high: 7, names: weekdayNames, isDay: true}
	cronFields   = [...]cronField{
		{name: "minute", high: 59},
		{name: "hour", high: 23},
		{name: "day of month", low: 1, high: 31, isDay: true},
		{name: "month", low: 1, high: 12, names: monthNames},
		weekdayField,
	}
	cronShorthands = map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
		"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
	}

	cronStart     = regexp.MustCompile(`^(@|[*?]|[\d,/-]+ [\d*?,/-]+( |$)|\S+ \S+ [*?])`)
	timeOfDayMark = regexp.MustCompile(`(?i)^\S+ ?[ap]\.?m\b|^\d+ - \d+$`)
	spacedJoint   = regexp.MustCompile(`\b(?: ?, | ,| ?- )\b`)
	spacedDash    = regexp.MustCompile(`\b (-(?:[1-9]\d?|[A-Za-z]+)(?: |,|$))`) // but not an offset such as -05:00
	monthlyItem   = regexp.MustCompile(`^(l|lw|\d+[lw]|(sun|mon|tue|wed|thu|fri|sat)l|.*#.*)$`)
	hashedItem    = regexp.MustCompile(`^h(\(.*)?$`)
)

func isCron(text string) bool { return cronStart.MatchString(text) && !timeOfDayMark.MatchString(text) }

// cronWords splits into fields, keeping "1, 2" and "1 - 5" whole.
func cronWords(text string) []string {
	return strings.Fields(spacedDash.ReplaceAllString(spacedJoint.ReplaceAllStringFunc(text, strings.TrimSpace), "$1"))
}

func parseCron(text string) (pattern, error) {
	text = strings.ToLower(text)
	if long, ok := cronShorthands[text]; ok {
		text = long
	}
	if strings.HasPrefix(text, "@") {
		return pattern{}, errors.New(`it names no time of day; write one such as "Mon-Fri 08:00"`)
	}
	words := cronWords(text)
	if len(words) != len(cronFields) {
		return pattern{}, fieldCountError(words)
	}
	for i, field := range cronFields {
		var err error
		if words[i], err = field.canonical(words[i]); err != nil {
			return pattern{}, err
		}
	}
	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	if err != nil {
		return pattern{}, fmt.Errorf("it is not a cron expression: %w", err)
	}
	p := patternOf(parsed.(*cron.SpecSchedule))
	if !p.everFires() {
		return pattern{}, errors.New("it never fires, as that month has no such day")
	}
	return p, nil
}

func fieldCountError(words []string) error {
	const fields = "five are needed (minute, hour, day of month, month, day of week)"
	last := words[len(words)-1]
	if len(words) < len(cronFields) {
		return fmt.Errorf("it has %d fields, and %s", len(words), fields)
	}
	if word := firstWord.FindString(last); word != "" && !isDayOrTimeWord(word) {
		return fmt.Errorf("it has %d fields, and %s; %s is no zone", len(words), fields, usertext.Quote(last))
	}
	return fmt.Errorf("it has %d fields, and %s; seconds and years are not supported", len(words), fields)
}

func patternOf(spec *cron.SpecSchedule) pattern {
	p := pattern{daysOfMonth: spec.Dom, months: spec.Month, weekdays: spec.Dow}
	for hour := range p.times {
		if has(spec.Hour, hour) {
			p.times[hour] = spec.Minute &^ starBit
		}
	}
	return p
}

// canonical checks a field, and rewrites it in the forms that robfig/cron reads correctly.
func (f cronField) canonical(text string) (string, error) {
	var out []string
	for item := range strings.SplitSeq(text, ",") {
		values, err := f.expand(item)
		if err != nil {
			return "", err
		}
		out = append(out, values...)
	}
	return strings.Join(out, ","), nil
}

func (f cronField) expand(item string) ([]string, error) {
	isWeekday := f.name == weekdayField.name
	if group, ok := dayGroups[item]; ok && isWeekday {
		item = group
	} else if firstWord.MatchString(item) { // between numbers, ~ means a random value to some crons
		item = rangeJoint.ReplaceAllString(item, "-")
	}
	span, stepText, stepped := strings.Cut(item, "/")
	step, err := f.step(stepText, stepped)
	switch {
	case item == "":
		return nil, fmt.Errorf("the %s has an empty list item; remove the comma, or write a number", f.name)
	case err != nil:
		return nil, err
	case span == "?" && !f.isDay:
		return nil, fmt.Errorf("? belongs in a day field; write * or a number for the %s", f.name)
	case span == "*" || span == "?":
		return []string{"*/" + strconv.Itoa(step)}, nil
	}

	first, last, err := f.bounds(span)
	switch {
	case err != nil:
		return nil, err
	case stepped && !strings.Contains(span, "-") && isWeekday:
		last = max(first, 6)
	case stepped && !strings.Contains(span, "-"):
		last = f.high
	case last < first && isWeekday:
		last += 7
	case last < first:
		return nil, fmt.Errorf("the %s range %s runs backwards; write %d-%d,%d-%d", f.name, span, first, f.high, f.low, last)
	}
	var values []string
	for value := first; value <= last; value += step {
		if isWeekday {
			values = append(values, strconv.Itoa(value%7))
		} else {
			values = append(values, strconv.Itoa(value))
		}
	}
	return values, nil
}

func (f cronField) step(text string, given bool) (int, error) {
	if !given {
		return 1, nil
	}
	step, err := strconv.Atoi(text)
	switch {
	case err != nil || step < 1:
		return 0, fmt.Errorf("the %s's step %s is not a number above 0", f.name, usertext.Quote(text))
	case step > f.high-f.low+1:
		return 0, fmt.Errorf("the step %d is larger than the %s field, which runs from %d to %d", step, f.name, f.low, f.high)
	}
	return step, nil
}

func (f cronField) bounds(span string) (first, last int, err error) {
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	} else if from == "" || to == "" || strings.ContainsAny(from+to, "*?-") {
		return 0, 0, fmt.Errorf("%s is not a range; write the %s as * or as first-last", usertext.Quote(span), f.name)
	}
	if first, err = f.value(from); err != nil {
		return 0, 0, err
	}
	last, err = f.value(to)
	return first, last, err
}

func (f cronField) value(text string) (int, error) {
	if index, ok := lookUpName(text, f.names); ok {
		return f.low + index, nil
	}
	if f.isDay && monthlyItem.MatchString(text) {
		return 0, monthlyDayError(text)
	}
	if hashedItem.MatchString(text) {
		return 0, fmt.Errorf("%s is not supported; write a number for the %s", usertext.Quote(strings.ToUpper(text)), f.name)
	}
	value, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("there is no %s %s; write %d to %d", f.name, usertext.Quote(text), f.low, f.high)
	}
	if int(value) < f.low || int(value) > f.high {
		return 0, fmt.Errorf("there is no %s %d; write %d to %d", f.name, value, f.low, f.high)
	}
	return int(value), nil
}

// lookUpName finds the one name that word is, begins ("tue", "tues", "tu") or is the plural of.
func lookUpName(word string, names []string) (index int, ok bool) {
	matches := 0
	for i, name := range names {
		if len(word) >= 2 && strings.HasPrefix(name, word) || word == name+"s" || word == name[:3]+"s" {
			index, matches = i, matches+1
		}
	}
	return index, matches == 1
}
