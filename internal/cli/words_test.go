package cli

import (
	"strings"
	"testing"
	"time"
)

var friday = time.Date(2027, 1, 15, 21, 0, 0, 0, time.FixedZone("JST", 9*60*60))

func TestParseMoment(t *testing.T) {
	for value, want := range map[string]string{
		"23:00":               "2027-01-15T23:00:00+09:00",
		"21:00":               "2027-01-16T21:00:00+09:00",
		"１１ｐｍ":                "2027-01-15T23:00:00+09:00",
		"Mon 08:00":           "2027-01-18T08:00:00+09:00",
		"23:00 Europe/Berlin": "2027-01-15T23:00:00+01:00",
		"2027-02-01":          "2027-02-01T00:00:00+09:00",
		"2027-02-01 09:30":    "2027-02-01T09:30:00+09:00",
		"2027-02-01T09:30Z":   "2027-02-01T09:30:00Z",
		"2027-02-30":          `--until "2027-02-30": there is no such date`,
		"0001-01-01":          `--until "0001-01-01": it is before 2000`,
		"never":               `--until "never": it names no time of day (it takes 23:00`,
		"noon":                "2027-01-16T12:00:00+09:00",
		"8":                   `--until "8": `,
	} {
		at, err := parseMoment("until", value, friday)
		got := at.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q is %q, want %q", value, got, want)
		}
	}
}

func TestTableLinesUpInColourAndTamesText(t *testing.T) {
	rows := [][]cell{{{"a", red}, text("b")}, {text("é\x1b[2J"), text("c")}}
	for coloured, want := range map[bool]string{
		false: "a          b\né\\x1b[2J   c\n",
		true:  "\x1b[31ma\x1b[0m          b\né\\x1b[2J   c\n",
	} {
		var out strings.Builder
		if (screen{&out, coloured}).table(rows); out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}
