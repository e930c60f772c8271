package holidays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"
)

const (
	beginCalendar = "BEGIN:VCALENDAR"
	endCalendar   = "END:VCALENDAR"
	beginEvent    = "BEGIN:VEVENT"
)

var boundaryLine = regexp.MustCompile(`(?i)^(BEGIN|END):[A-Z-]+\s*$`)

// calendarJoint is where one VCALENDAR follows another. Files that were simply joined may have a byte-order mark there, or
// no line end.
var calendarJoint = regexp.MustCompile(`(?i)` + endCalendar + `([\s\x{feff}]*)` + beginCalendar)

// decodeCalendars returns the events of each VCALENDAR in a file.
func decodeCalendars(text string) (calendars [][]event, _ error) {
	for linesBefore := 0; text != ""; {
		one, between := text, ""
		if at := calendarJoint.FindStringSubmatchIndex(text); at != nil {
			one, between = text[:at[2]], text[at[2]:at[3]]
		}
		events, err := decodeEvents(one, linesBefore)
		if err != nil {
			return nil, err
		}
		calendars = append(calendars, events)
		linesBefore, text = linesBefore+len(linesOf(one+between))-1, text[len(one)+len(between):]
	}
	if len(calendars) == 0 {
		return nil, errNoICalendar
	}
	return calendars, nil
}

var errNoICalendar = errors.New("it is no iCalendar file, which begins with " + beginCalendar)

// decodeEvents returns the events of one VCALENDAR, each with its line in the file.
func decodeEvents(text string, linesBefore int) ([]event, error) {
	lines := linesOf(text)
	// The library counts a folded line once, and a blank one not at all. People need the numbers that an editor shows.
	var contentLines, eventLines []int
	for i, line := range lines {
		if boundaryLine.MatchString(line) || strings.TrimSpace(line) == "" {
			line = strings.ToUpper(strings.TrimSpace(line))
			lines[i] = line
		}
		if line != "" && line[0] != ' ' && line[0] != '\t' {
			contentLines = append(contentLines, linesBefore+i+1)
		}
		if strings.TrimSpace(line) == beginEvent {
			eventLines = append(eventLines, linesBefore+i+1)
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	switch {
	case len(lines) == 0 || lines[0] != beginCalendar:
		return nil, errNoICalendar
	case lines[len(lines)-1] != endCalendar:
		return nil, errors.New("it does not end with " + endCalendar + ", so it may have been cut short")
	}

	calendar, err := ics.ParseCalendarWithOptions(strings.NewReader(strings.Join(lines, "\n")),
		ics.WithUnknownPropertyHandler(ics.AcceptUnknownPropertyHandler))
	if err != nil {
		return nil, syntaxError(err, contentLines)
	}
	decoded := calendar.Events()
	if len(decoded) != len(eventLines) {
		return nil, fmt.Errorf("only %d of its %d events can be read; look for a line that is indented, or an END that is missing",
			len(decoded), len(eventLines))
	}
	events := make([]event, len(decoded))
	for i := range decoded {
		events[i] = event{decoded[i], eventLines[i]}
	}
	return events, nil
}

func syntaxError(err error, contentLines []int) error {
	line := 0
	// Each component around the fault wraps the error once more. The innermost has the line.
	for {
		malformed, ok := errors.AsType[*ics.MalformedError](err)
		if !ok || malformed.Err == nil {
			break
		}
		if malformed.HasLine && malformed.Line <= len(contentLines) {
			line = contentLines[malformed.Line-1]
		}
		err = malformed.Err
	}
	return atLine(line, errors.New("it is not valid iCalendar: "+displayName(err.Error())))
}
