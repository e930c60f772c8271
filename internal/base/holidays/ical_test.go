package holidays

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// file makes an iCalendar file of events whose lines are separated by "|". The first event begins on line 3.
func file(events ...string) string {
	lines := []string{beginCalendar, "VERSION:2.0"}
	for _, e := range events {
		lines = append(lines, beginEvent, e, "END:VEVENT")
	}
	return strings.ReplaceAll(strings.Join(append(lines, endCalendar, ""), "|"), "|", "\r\n")
}

func readFile(text string) (Set, error) {
	return Parse("company", NewCalendars(map[string]string{"company.ics": text}), Set{})
}

func TestDaysOfAFile(t *testing.T) {
	const (
		may3    = "DTSTART;VALUE=DATE:20270503"
		mondays = "UID:m|" + may3 + "|RRULE:FREQ=WEEKLY;"
		outlook = "|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"
		google  = "UID:20270503_abc123@google.com|" + may3 + "|DESCRIPTION:"
	)
	for name, c := range map[string]struct {
		events []string
		// days are those of 2027, and note is a part of the only note.
		days, note string
	}{
		"no end":                   {[]string{may3}, "05-03", ""},
		"the end is exclusive":     {[]string{may3 + "|DTEND;VALUE=DATE:20270505"}, "05-03 05-04", ""},
		"it ends on its own date":  {[]string{may3 + "|DTEND;VALUE=DATE:20270503"}, "05-03", ""},
		"dates without VALUE=DATE": {[]string{"DTSTART:20270503|DTEND:20270504"}, "05-03", ""},
		"a duration":               {[]string{may3 + "|DURATION:P2D"}, "05-03 05-04", ""},
		"an alarm":                 {[]string{may3 + "|BEGIN:VALARM|TRIGGER:-PT15M|DURATION:P9D|END:VALARM"}, "05-03", ""},
		"midnights in a zone": {[]string{
			`DTSTART;TZID="Tokyo Standard Time":20270503T000000|DTEND;TZID="Tokyo Standard Time":20270504T000000`,
		}, "05-03", ""},
		"until the last minute": {[]string{"DTSTART:20270503T000000|DTEND:20270504T235900"}, "05-03 05-04", ""},
		"all day, east of UTC":  {[]string{"DTSTART:20270502T150000Z|DTEND:20270503T150000Z" + outlook}, "05-03", ""},
		"all day, west of UTC":  {[]string{"DTSTART:20270503T070000Z|DTEND:20270504T070000Z" + outlook}, "05-03", ""},

		"yearly, from long ago":     {[]string{"DTSTART;VALUE=DATE:16040503|RRULE:FREQ=YEARLY"}, "05-03", ""},
		"the last Monday of May":    {[]string{"DTSTART:20200525|DTEND:20200527|RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=MO;BYSETPOS=-1"}, "05-31 06-01", ""},
		"an empty rule":             {[]string{may3 + "|RRULE:"}, "05-03", ""},
		"a count":                   {[]string{mondays + "COUNT=2"}, "05-03 05-10", ""},
		"until a date":              {[]string{mondays + "UNTIL=20270510"}, "05-03 05-10", ""},
		"until a midnight, in UTC":  {[]string{mondays + "UNTIL=20270509T220000Z"}, "05-03 05-10", ""},
		"until a day's end, in UTC": {[]string{mondays + "UNTIL=20270510T065959Z"}, "05-03", ""},
		"excluded dates":            {[]string{mondays + "COUNT=4|EXDATE;VALUE=DATE:20270503,20270510|EXDATE;TZID=X:20270524T000000"}, "05-17", ""},
		"added dates":               {[]string{may3 + "|RDATE;VALUE=DATE:20270601,20270701"}, "05-03 06-01 07-01", ""},
		"a moved occurrence":        {[]string{"UID:m|SEQUENCE:1|RECURRENCE-ID:20270510|DTSTART:20270511", mondays + "COUNT=2"}, "05-03 05-11", ""},
		"one UID for all":           {[]string{"UID:x|" + may3, "UID:x|DTSTART:20270601"}, "05-03 06-01", ""},

		"a cancelled occurrence": {
			[]string{mondays + "COUNT=2", "UID:m|RECURRENCE-ID:20270510|DTSTART:20270510|STATUS:CANCELLED"},
			"05-03", "company, line 8: 2027-05-10 is no day off: it is cancelled",
		},
		"an edited event": {[]string{"UID:x|" + may3, "UID:x|SEQUENCE:1|DTSTART:20270601"}, "06-01", "newer version"},
		"tentative":       {[]string{may3 + "|STATUS:TENTATIVE"}, "", "only tentative"},
		"a half day":      {[]string{"SUMMARY:Party|DTSTART:20270503T120000|DTEND:20270504T000000"}, "", "(Party) is no day off: it is not an all-day event"},
		"a reminder":      {[]string{"DTSTART:20270503T000000"}, "", "not an all-day event"},
		"meetings":        {[]string{"DTSTART:20200504T090000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY"}, "", "the series from 2020-05-04"},
		"no holiday":      {[]string{may3 + "|SUMMARY:Carnival [Not a public holiday]"}, "", "its name says so"},

		"an observance":        {[]string{may3 + "|DESCRIPTION:State Observance - A day for trees"}, "", `marks it as "State Observance"`},
		"a category":           {[]string{may3 + "|CATEGORIES:Holidays,Local Holiday"}, "", `marks it as "Local Holiday"`},
		"a remark":             {[]string{may3 + "|SUMMARY:Eve (half day)"}, "", `marks it as "half day"`},
		"a make-up day":        {[]string{may3 + "|SUMMARY:劳动节（班）"}, "", "its name says so"},
		"a working day":        {[]string{may3 + "|SUMMARY:Special Working Day"}, "", "its name says so"},
		"a non-working day":    {[]string{may3 + "|SUMMARY:Special non-working day", "DTSTART:20270504|SUMMARY:颱風停止上班", "DTSTART:20270505|SUMMARY:In lieu of working Saturday"}, "05-03 05-04 05-05", ""},
		"closed in observance": {[]string{may3 + "|DESCRIPTION:Closed in observance|CATEGORIES:Company Holiday"}, "05-03", ""},

		"Google's holiday":    {[]string{google + "Public holiday"}, "05-03", ""},
		"Google's observance": {[]string{google + `Observance\nIt can be hid| den`}, "", "Google says: Observance"},
		"Google's in a region": {
			[]string{google + "Public holiday in Scotland", "UID:20270601_a@google.com|DTSTART:20270601|DESCRIPTION:Public holiday"},
			"06-01", "Google says: Public holiday in Scotland",
		},
	} {
		t.Run(name, func(t *testing.T) {
			set, err := readFile(file(c.events...))
			if err != nil {
				t.Fatal(err)
			}
			var days []string
			for _, holiday := range set.In(2027) {
				days = append(days, holiday.Date.Midnight().Format("01-02"))
			}
			if got := strings.Join(days, " "); got != c.days {
				t.Errorf("the days are %q, want %q", got, c.days)
			}
			notes := set.Notes(2027)
			if len(notes) != min(len(c.note), 1) || !strings.Contains(fmt.Sprint(notes), c.note) {
				t.Errorf("the notes are %v, want %q", notes, c.note)
			}
		})
	}
}

func TestAFileAsItIsSaved(t *testing.T) {
	zone := "BEGIN:VTIMEZONE\r\nTZID:X\r\nBEGIN:STANDARD\r\nDTSTART:20271031T030000\r\nEND:STANDARD\r\nEND:VTIMEZONE\r\n"
	clean := file(`DTSTART:20270503|SUMMARY;LANGUAGE=en:Founder's Day\, ob| served`, "DTSTART:20270504")
	want := []Holiday{{day("2027-05-03"), "Founder's Day, observed"}, {day("2027-05-04"), "company"}}
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"LF":                strings.ReplaceAll(clean, "\r\n", "\n"),
		"CR":                strings.ReplaceAll(clean, "\r\n", "\r"),
		"blank lines":       "\n" + strings.ReplaceAll(clean, "\r\n", "\r\n\r\n") + "  \n",
		"no last line end":  strings.TrimSpace(clean),
		"trailing spaces":   strings.ReplaceAll(clean, "VEVENT", "vevent "),
		"with a VTIMEZONE":  strings.Replace(clean, beginEvent, zone+beginEvent, 1),
		"a late X- setting": strings.Replace(clean, endCalendar, "X-WR-CALNAME:Days off\r\n"+endCalendar, 1),
	} {
		set, err := readFile(text)
		if diff := cmp.Diff(want, set.In(2027)); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestSeveralCalendarsInAFile(t *testing.T) {
	// The UIDs of one calendar mean nothing in another.
	first, second := file("UID:1|DTSTART:20270503"), file("UID:1|SEQUENCE:1|DTSTART:20270601", "DTSTART:20270602|STATUS:CANCELLED")
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"one after the other": {first + second, 15},
		"blank lines and BOM": {first + "\r\n\ufeff" + second, 16},
		"no line end":         {strings.TrimSpace(first) + second, 14},
	} {
		set, err := readFile(c.text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		expectDays(t, set, "2027-05-03 2027-06-01 -2027-06-02")
		if notes := set.Notes(2027); len(notes) != 1 || notes[0].Line != c.line {
			t.Errorf("%s: the notes are %v, want one on line %d", name, notes, c.line)
		}
	}
	_, err := readFile(first + strings.TrimSuffix(second, "END:VCALENDAR\r\n"))
	expectError(t, "the second is cut short", err, "cut short")
}

func TestBrokenFiles(t *testing.T) {
	const series = "UID:m|DTSTART:20270503|RRULE:"
	for text, cause := range map[string]string{
		"":                "it is no iCalendar file",
		"<!DOCTYPE html>": "it is no iCalendar file",
		strings.TrimSuffix(file("DTSTART:20270503"), "END:VCALENDAR\r\n"): "cut short",

		file("SUMMARY:A| B| C|DTSTART:20270503|no colon"):                      "line 8: it is not valid iCalendar",
		file("DTSTART:20270503|END:VEVENT| BEGIN:VEVENT|DTSTART:20270504"):     "it is not valid iCalendar",
		file("DTSTART:20270503|BEGIN:VEVENT|DTSTART:20270504|END:VEVENT"):      "only 1 of its 2 events",
		file("SUMMARY:A| B|DTSTART:20270503", "SUMMARY:Late|DTSTART:20270230"): `line 8: in the event "Late", "20270230" is not a date`,
		file("SUMMARY:Undated"):                                                   "DTSTART is missing",
		file("DTSTART:20270503|DTEND:20270502"):                                   "the end is before the beginning",
		file("DTSTART:20270503|DURATION:2 days"):                                  "is not a duration",
		file(series + "FREQ=MONTHLY;BYDAY=53MO"):                                  "cannot be followed",
		file(series + "FREQ=YEARLY;BYEASTER=999"):                                 "cannot be followed",
		file(series + "FREQ=HOURLY"):                                              "repeats within a day",
		file(series + "FREQ=YEARLY;RSCALE=CHINESE"):                               "RSCALE",
		file(series + "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"):                      "no day matches it",
		file(series + "FREQ=DAILY|EXRULE:FREQ=WEEKLY"):                            "EXRULE is not supported",
		file(series + "FREQ=WEEKLY|EXDATE:20270509T110000Z"):                      "either of two days",
		file("DTSTART:19000101|RRULE:FREQ=DAILY"):                                 "over the limit of 20000 events",
		file("UID:20271031_abc@google.com|DTSTART:20271031|DESCRIPTION:Merkedag"): "export it anew, in English",

		file(series+"FREQ=WEEKLY", "UID:m|RECURRENCE-ID;RANGE=THISANDFUTURE:20270510|DTSTART:20270511"): "split the series",
	} {
		_, err := readFile(text)
		expectError(t, text, err, cause)
	}
}

func TestTheWorkOfRulesIsBounded(t *testing.T) {
	const leapMondays = "DTSTART:00020101|RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO"
	for name, c := range map[string]struct {
		events []string
		cause  string
	}{
		// The 13th event begins on line 51, and no later one is followed.
		"rare days from long ago": {slices.Repeat([]string{leapMondays}, 250), "line 51: "},
		"rules of one event":      {[]string{"DTSTART:20270101" + strings.Repeat("|RRULE:FREQ=YEARLY;INTERVAL=9000", 4)}, "limit of 25000 years"},
		"a long rule":             {[]string{"DTSTART:20270101|RRULE:FREQ=DAILY;BYMONTH=" + strings.Repeat("1,", 250) + "1"}, "limit of 500 characters"},
		"many positions":          {[]string{"DTSTART:20270101|RRULE:FREQ=DAILY;BYSETPOS=1,2,3,4,5,6"}, "BYSETPOS is over the limit of 5"},
		"a huge interval":         {[]string{"DTSTART:20270101|RRULE:FREQ=YEARLY;INTERVAL=9223372036854775807"}, "INTERVAL is over the limit"},
	} {
		_, err := readFile(file(c.events...))
		expectError(t, name, err, c.cause)
	}

	// A rule that ends costs only the years that it lasts.
	for _, end := range []string{"COUNT=2", "UNTIL=20280503"} {
		set := must(readFile(file(slices.Repeat([]string{"DTSTART:20270503|RRULE:FREQ=YEARLY;" + end}, 1000)...)))
		expectDays(t, set, "2028-05-03 -2029-05-03")
	}
}

func TestAnEndlessSeriesEndsWithTheTable(t *testing.T) {
	set, last := must(readFile(file("DTSTART:20270503|RRULE:FREQ=YEARLY"))), BuiltIn().LastYear
	expectDays(t, set, fmt.Sprintf("%d-05-03 -%d-05-03", last, last+1))
	if before, after := set.Uncovered(last), set.Uncovered(last+1); len(before) != 0 || len(after) != 1 {
		t.Errorf("the warnings are %q in its last year and %q in the next, want only the latter", before, after)
	}
}

func FuzzCalendars(f *testing.F) {
	f.Add("US # federal\nDec 24..Jan 1\nnot Columbus Day")
	f.Add(file("UID:m|DTSTART:20270503|DURATION:P2D|RRULE:FREQ=MONTHLY;BYDAY=1MO;COUNT=3|EXDATE:20270607"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, key := range []string{"company", "company.ics"} {
			set, err := Parse("company", NewCalendars(map[string]string{key: text}), Set{})
			if shown := fmt.Sprint(err, set.In(2027), set.Notes(2027)); strings.ContainsAny(shown, "\x1b\n\r") {
				t.Errorf("%s: a control character is shown: %q", key, shown)
			}
		}
	})
}
