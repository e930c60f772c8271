package holidays

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func day(text string) Day { return DayOf(must(time.Parse(time.DateOnly, text))) }

func parse(value string) Set { return must(Parse(value, nil, Set{})) }

type tableCase struct {
	Calendar, Date string
	Off            bool
}

func TestDaysOfTheTable(t *testing.T) {
	cases := []tableCase{
		{"CA", "2027-10-11", true},      // Thanksgiving, which the library's default leaves out
		{"SE", "2027-12-24", true},      // off in practice
		{"SE", "2027-02-07", false},     // a Sunday
		{"HK", "2027-03-26", true},      // a general holiday
		{"GB", "2027-03-29", true},      // England and Wales, and not what all four nations share
		{"US-CA", "2027-03-31", false},  // only the state's offices close
		{"US-CA", "2027-10-11", false},  // federal, and not kept in the state
		{"US-PR", "2027-01-06", true},   // a territory keeps its own
		{"JP", "2027-12-31", false},     // only banks
		{"IS", "2027-12-24", false},     // a half day
		{"BR", "2027-02-09", false},     // optional
		{"NL", "2027-03-26", false},     // up to the employer
		{"AU-QLD", "2027-08-11", false}, // only Brisbane
		{"KR", "2027-02-08", true},      // lunar, and calculated exactly
		{"IN", "2027-03-10", false},     // estimated
		{"SA", "2036-11-19", false},     // estimated, which the library says only when asked
		{"IN", "2026-11-08", true},      // lunar, and announced
		{"IN", "2027-10-29", true},      // lunar, and confirmed by a second source
		{"IN", "2028-10-17", false},     // lunar, and not confirmed
		{"IN-PB", "2027-01-15", false},  // likewise, of a feast that can come twice in a year
		{"MY-10", "2027-10-27", false},  // likewise
		{"TT", "2028-11-14", false},     // likewise
		{"BT", "2027-09-23", false},     // likewise, in the Tibetan calendar
		{"SG", "2027-10-28", true},      // announced since the source's release
		{"KZ", "2027-03-15", true},      // moved since then
		{"KZ", "2032-08-30", false},     // and its old date stays a working day
		{"US-MA", "2027-12-24", false},  // corrected for one region
		{"US", "2027-12-24", true},      // and not for its country
		{"CN", "2026-02-14", false},     // a Saturday that was made a working day
		{"CN", "2026-02-20", true},      // the weekday that was given for it
	}
	for line := range bytes.Lines(must(os.ReadFile("testdata/holidays.jsonl"))) {
		var c tableCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	for _, c := range cases {
		if name, got := parse(c.Calendar).On(day(c.Date)); got != c.Off || got != (name != "") {
			t.Errorf("%s on %s: off is %v with the name %q, want %v", c.Calendar, c.Date, got, name, c.Off)
		}
	}
}

// Each code of the first release, with a day that shows which place it stands for.
func TestReleasedCodesKeepTheirMeaning(t *testing.T) {
	released := map[string]string{
		"AR": "07-09", "AT": "10-26", "BE": "07-21", "BG": "03-03", "BJ": "08-01", "BR": "09-07", "CA": "07-01", "CH": "08-01",
		"CY": "10-01", "CZ": "09-28", "DE": "10-03", "DK": "03-25", "ECB": "05-01", "EE": "02-24", "ES": "10-12", "FI": "12-06",
		"FR": "07-14", "GB": "08-30", "GR": "10-28", "HR": "08-05", "HU": "08-20", "IE": "03-17", "IS": "06-17", "IT": "06-02",
		"JP": "02-11", "KE": "12-12", "LT": "02-16", "LU": "06-23", "LV": "11-18", "MT": "09-21", "MW": "07-06", "MX": "09-16",
		"NC": "09-24", "NL": "04-27", "NO": "05-17", "NZ": "02-06", "PL": "05-03", "PT": "06-10", "RO": "12-01", "RS": "02-15",
		"RU": "06-12", "SE": "06-06", "SI": "06-25", "SK": "08-29", "TH": "04-13", "US": "07-04", "ZA": "04-27",

		"AU-ACT": "05-31", "AU-NSW": "10-04", "AU-NT": "08-02", "AU-QLD": "05-03", "AU-SA": "03-08", "AU-TAS": "03-08",
		"AU-VIC": "11-02", "AU-WA": "06-07",

		"CH-AG": "01-02", "CH-AI": "05-27", "CH-AR": "03-26", "CH-BE": "01-02", "CH-BL": "05-01", "CH-BS": "05-01",
		"CH-FR": "03-26", "CH-GE": "09-09", "CH-GL": "04-01", "CH-GR": "03-29", "CH-JU": "06-23", "CH-LU": "12-08",
		"CH-NE": "03-01", "CH-NW": "03-19", "CH-OW": "09-25", "CH-SG": "11-01", "CH-SH": "05-01", "CH-SO": "03-26",
		"CH-SZ": "01-06", "CH-TG": "01-02", "CH-TI": "06-29", "CH-UR": "01-06", "CH-VD": "09-20", "CH-VS": "03-19",
		"CH-ZG": "12-08", "CH-ZH": "05-01",

		"DE-BB": "10-31", "DE-BE": "03-08", "DE-BW": "01-06", "DE-BY": "11-01", "DE-HB": "10-31", "DE-HE": "05-27",
		"DE-HH": "10-31", "DE-MV": "03-08", "DE-NI": "10-31", "DE-NW": "11-01", "DE-RP": "05-27", "DE-SH": "10-31",
		"DE-SL": "08-15", "DE-SN": "11-17", "DE-ST": "01-06", "DE-TH": "09-20",
	}
	for code, monthAndDay := range released {
		if !parse(code).Has(day("2027-" + monthAndDay)) {
			t.Errorf("%s lacks 2027-%s", code, monthAndDay)
		}
	}
	if days := parse("UA").In(2026); len(days) > 0 {
		t.Errorf("UA has %v, and martial law made its holidays working days", days)
	}
	for year := BuiltIn().FirstYear; year <= BuiltIn().LastYear; year++ {
		if gb := parse("GB").In(year); !slices.Equal(gb, parse("GB-ENG").In(year)) || !slices.Equal(gb, parse("GB-WLS").In(year)) {
			t.Errorf("in %d, GB is not England and Wales: %v", year, gb)
		}
	}
}

func TestEveryCalendarIsSound(t *testing.T) {
	const mostInAYear = 50
	withoutHolidays := []string{"BV", "HM", "IO", "UA"}
	for _, calendar := range BuiltIn().Calendars {
		l := unpack(calendar)
		years := calendar.LastYear - BuiltIn().FirstYear + 1
		isTooFew := len(l.spans) < years && !slices.Contains(withoutHolidays, calendar.Code)
		if isTooFew || len(l.spans) > mostInAYear*years || calendar.Name == "" {
			t.Errorf("%+v has %d days in %d years", calendar, len(l.spans), years)
		}
		for _, s := range l.spans {
			if s.name == "" || strings.Contains(s.name, "estimated") {
				t.Errorf("%s has %s as %q", calendar.Code, s.first, s.name)
			}
		}
		for _, note := range l.notes {
			if note.Why == "" {
				t.Errorf("%s has a row of an unknown kind on %s", calendar.Code, note.Date)
			}
		}
	}
}

func TestTheTableLastsAnotherYear(t *testing.T) {
	if last := BuiltIn().LastYear; time.Now().Year() >= last {
		t.Errorf("the table of holidays ends with %d; renew it with `make holidays`", last)
	}
}

func TestOutsideTheTable(t *testing.T) {
	japan, table := parse("JP"), BuiltIn()
	for year, isCovered := range map[int]bool{table.FirstYear - 1: false, table.FirstYear: true, table.LastYear: true, table.LastYear + 1: false} {
		days, warnings := japan.In(year), japan.Uncovered(year)
		if hasDays, hasWarning := len(days) > 0, len(warnings) > 0; hasDays != isCovered || hasWarning == isCovered {
			t.Errorf("in %d it has %d days and the warnings %q", year, len(days), warnings)
		}
	}
	if warnings := parse("Dec 24, 2027-01-04").Uncovered(table.LastYear + 1); warnings != nil {
		t.Errorf("dates need no table, and got %q", warnings)
	}
}

func TestTheTableTellsWhatItLeavesOut(t *testing.T) {
	for _, c := range []struct {
		value, note string
		year        int
		want        bool
	}{
		{"IN", "IN: 2027-03-10 (Id-ul-Fitr) is no day off: its date is only estimated", 2027, true},
		{"MY-10", "(Deepavali) is no day off: its date is only estimated", 2028, true},
		{"IN", "2027-03-10", 2028, false},
		{"IN, 2027-03-10", "2027-03-10", 2027, false},
		{"US-CA", "(Cesar Chavez Day) is no day off: many offices work", 2027, true},
		{"CN", "CN: 2026-02-14 is no day off: it is a weekend day that has been made a working day", 2026, true},
	} {
		notes := parse(c.value).Notes(c.year)
		if got := slices.ContainsFunc(notes, func(n Note) bool { return strings.Contains(n.String(), c.note) }); got != c.want {
			t.Errorf("%s in %d: has %q is %v, want %v; the notes are %v", c.value, c.year, c.note, got, c.want, notes)
		}
	}
}
