package schedule

import (
	"testing"
	"time"
)

func TestOffsetsInWinterAndSummer(t *testing.T) {
	for name, want := range map[string][2]string{
		"CET": {"+01", "+02"}, "met": {"+01", "+02"}, "EET": {"+02", "+03"}, "Wet": {"+00", "+01"},
		"america/vancouver": {"-07", "-07"},
	} {
		zone := must(ParseZone(name))
		offsetIn := func(month time.Month) string { return time.Date(2027, month, 11, 8, 0, 0, 0, zone).Format("-07") }
		if got := [2]string{offsetIn(time.January), offsetIn(time.July)}; got != want {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}
