package holidays

import (
	"archive/zip"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
)

// packed is the table of public holidays, which generate.py writes and describes. A country is unpacked only when one of
// its calendars is first named.
//
//go:embed table.zip
var packed string

// Table describes the built-in calendars.
type Table struct {
	// Source is the library and the version from which they come.
	Source              string
	FirstYear, LastYear int
	// Calendars is in the order of the codes. The caller must not change it.
	Calendars []Calendar
}

// Calendar is a country or a region in the table.
type Calendar struct {
	Code     string `json:"code"`
	Name     string `json:"name"`
	LastYear int    `json:"lastYear"`
}

// A dayKind says whether a row of the table is a day off. generate.py has the same words.
type dayKind string

const (
	offDay         dayKind = "off"
	estimatedDay   dayKind = "estimated"
	partlyWorked   dayKind = "partly-worked"
	workingWeekend dayKind = "working"
)

// whyNotOff explains each kind of row that is no day off.
var whyNotOff = map[dayKind]string{
	estimatedDay:   "its date is only estimated",
	partlyWorked:   "many offices work on it",
	workingWeekend: "it is a weekend day that has been made a working day, so weekday hours need a window for it",
}

var archive = sync.OnceValue(func() *zip.Reader {
	return intact(zip.NewReader(strings.NewReader(packed), int64(len(packed))))
})

// BuiltIn describes the table.
var BuiltIn = sync.OnceValue(func() Table {
	var table Table
	err := json.Unmarshal(intact(fs.ReadFile(archive(), "index.json")), &table)
	return intact(table, err)
})

// unpacked maps the code of each calendar in use to its *list.
var unpacked sync.Map

// builtIn returns the calendar that has exactly this code.
func builtIn(code string) (*list, bool) {
	if known, ok := unpacked.Load(code); ok {
		return known.(*list), true
	}
	if !isCode(code) {
		return nil, false
	}
	shared, _ := unpacked.LoadOrStore(code, unpack(BuiltIn().Calendars[placeOf(code)]))
	return shared.(*list), true
}

func isCode(text string) bool { return placeOf(text) >= 0 }

func placeOf(code string) int {
	return slices.IndexFunc(BuiltIn().Calendars, func(c Calendar) bool { return c.Code == code })
}

func unpack(calendar Calendar) *list {
	l := &list{calendar: calendar.Code, firstYear: BuiltIn().FirstYear, lastYear: calendar.LastYear}
	for _, r := range rowsOf(calendar.Code) {
		if r.kind == offDay {
			l.spans = append(l.spans, span{first: r.day, last: r.day, name: r.name})
		} else {
			l.notes = append(l.notes, Note{Calendar: calendar.Code, Date: r.day, Name: r.name, Why: whyNotOff[r.kind]})
		}
	}
	return l
}

// A row is one day of a built-in calendar.
type row struct {
	day  Day
	kind dayKind
	name string
}

func rowsOf(code string) (rows []row) {
	country, _, _ := strings.Cut(code, "-")
	for line := range strings.Lines(packedFile(country + ".tsv")) {
		fields := strings.Split(line, "\t")
		if slices.Contains(strings.Fields(fields[3]), code) {
			// The texts are copied, or they would keep the whole file in memory.
			day := DayOf(intact(time.Parse(time.DateOnly, fields[0])))
			rows = append(rows, row{day, dayKind(strings.Clone(fields[1])), strings.Clone(fields[2])})
		}
	}
	return rows
}

func packedFile(name string) string { return string(intact(fs.ReadFile(archive(), name))) }

// intact returns what was read from the embedded table, and panics on an error, which is a fault of the build.
func intact[Value any](value Value, err error) Value {
	if err != nil {
		panic(fmt.Sprintf("the embedded table of holidays is damaged: %v", err))
	}
	return value
}
