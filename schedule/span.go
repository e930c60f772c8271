package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

const (
	halfADay = minutesPerDay / 2
	spanEnd  = `((?:12(?::00)? ?)?(?:noon|midnight)|\d+(?:[:.h]\d+)?(?::\d+)?(?:h\b| ?[ap]\.?m\b\.?)?)`
)

var spanForm = regexp.MustCompile(`(?i)` + spanEnd + ` ?(?:-+|~|\.\.+|to|until|till|through|thru) ?` + spanEnd)

// span is the FROM-TO of a window, in minutes from the midnight that begins its day. It closes after it opens, and so
// perhaps on the next day.
type span struct{ opens, closes int }

func (s span) String() string {
	closes := s.closes
	if closes > minutesPerDay {
		closes -= minutesPerDay
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", s.opens/60, s.opens%60, closes/60, closes%60)
}

// clockTime is one end of a span, with what its spelling implies.
type clockTime struct {
	minute int
	// hasHalf means that it says am or pm.
	hasHalf bool
	// fitsEitherHalf means that it could be on a 12-hour clock: 9, 9:30 and 11:00, but not 09:30 or 17.
	fitsEitherHalf bool
	hasMinutes     bool
}

func parseClockTime(text string) (clockTime, error) {
	text = midnight.ReplaceAllString(noon.ReplaceAllString(strings.ToLower(text), "12pm"), "00:00")
	parts := timeOfDay.FindStringSubmatch(text)
	hourText, minuteText, half := parts[1], parts[2], parts[4]
	minute, err := minuteOfDay(hourText, cmp.Or(minuteText, "00"), parts[3], half)
	is24Hour := hourText[0] == '0' || usertext.Number(hourText) > 12
	return clockTime{minute: minute, hasHalf: half != "", fitsEitherHalf: half == "" && !is24Hour, hasMinutes: minuteText != ""}, err
}

func (c clockTime) inEachHalf() (am, pm int) {
	return c.minute % halfADay, c.minute%halfADay + halfADay
}

func parseSpan(fromText, toText string) (span, error) {
	from, err := parseClockTime(fromText)
	if err != nil {
		return span{}, err
	}
	to, err := parseClockTime(toText)
	if err != nil {
		return span{}, err
	}
	if from.minute == minutesPerDay {
		return span{}, errors.New("it opens at 24:00; write 00:00 on the next day")
	}
	meant := meaningsOf(from, to)
	if len(meant) > 1 {
		return span{}, fmt.Errorf("%s-%s could mean morning or evening; write %s or %s", fromText, toText, meant[0], meant[1])
	}
	if meant[0].closes <= meant[0].opens {
		meant[0].closes += minutesPerDay
	}
	// People write 23:59 for the end of the day. Taken at its word, it would restart a workload each night.
	if meant[0].closes == minutesPerDay-1 {
		meant[0].closes = minutesPerDay
	}
	return meant[0], nil
}

// meaningsOf returns the one span that two times can mean, or two if people would differ on it.
func meaningsOf(from, to clockTime) []span {
	asWritten := span{from.minute, to.minute}
	fromAM, fromPM := from.inEachHalf()
	toAM, toPM := to.inEachHalf()
	// An hour of one digit that is earlier than the beginning, as in 9:00-5:00, is hardly ever meant as the next morning.
	endsInTheAfternoon := to.minute < 10*60 && to.minute <= from.minute && from.minute < 13*60
	areBareHours := from.fitsEitherHalf && !from.hasMinutes && !to.hasMinutes
	// Few people work from 1:00 to 5:00 in the morning, and those who mean it write 01:00.
	opensInTheAfternoon := from.fitsEitherHalf && from.minute < 7*60 && from.minute < to.minute
	switch {
	case from.fitsEitherHalf && to.hasHalf:
		return withinOneDay(span{fromAM, to.minute}, span{fromPM, to.minute})
	case from.hasHalf && to.fitsEitherHalf:
		return withinOneDay(span{from.minute, toAM}, span{from.minute, toPM})
	case to.fitsEitherHalf && opensInTheAfternoon:
		return []span{{fromPM, to.minute + halfADay}, asWritten}
	case to.fitsEitherHalf && (endsInTheAfternoon || areBareHours):
		return []span{{from.minute, to.minute + halfADay}, asWritten}
	default:
		return []span{asWritten}
	}
}

// withinOneDay returns the one of two spans that does not pass midnight, as for 9-5pm. Otherwise it returns both.
func withinOneDay(a, b span) []span {
	switch aFits, bFits := a.opens < a.closes, b.opens < b.closes; {
	case aFits == bFits:
		return []span{a, b}
	case aFits:
		return []span{a}
	default:
		return []span{b}
	}
}
