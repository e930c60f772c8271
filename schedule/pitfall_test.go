package schedule

import (
	"strings"
	"testing"
)

func TestPitfalls(t *testing.T) {
	for _, c := range []struct{ name, starts, stops, holidays, effect, hours string }{
		{
			name:   "three sites",
			starts: "Mon-Fri 09:00 Asia/Kolkata; 0 8 * * 1-5; Mon-Fri 08:00 America/Los_Angeles",
			stops:  "Mon-Fri 18:00 America/Los_Angeles; TZ=Asia/Kolkata 0 19 * * *; Mon-Fri 19:00", holidays: "none",
			effect: "another zone's day", hours: "Mon-Fri 09:00-19:00 Asia/Kolkata; Mon-Fri 08:00-19:00 Europe/Berlin; Mon-Fri 08:00-18:00 America/Los_Angeles",
		},
		{
			name: "a night shift on one of two sites", starts: "Mon,Wed,Sun 22:00; 06:00 +09:00", stops: "06:00; 12:00 +09:00", holidays: "none",
			effect: "another zone's day", hours: "Mon,Wed,Sun 22:00-06:00 Europe/Berlin; Mon-Sun 06:00-12:00 UTC+09:00",
		},
		{name: "whole days", starts: "Mon 00:00", stops: "Sat 00:00", holidays: "2026-12-23..2027-01-03", effect: "through holidays", hours: "Mon-Fri 00:00-24:00"},
		{
			name: "from Sunday evening on", starts: "Sun 18:00", stops: "Fri 20:00", holidays: "JP",
			effect: "through holidays", hours: "Sun 18:00-24:00; Mon-Thu 00:00-24:00; Fri 00:00-20:00",
		},

		{name: "whole days without holidays", starts: "Mon 00:00", stops: "Sat 00:00", holidays: "none"},
		{name: "one office", starts: "Mon-Fri 08:00 = 2; Mon-Fri 12:00 = 4", stops: "20:00", holidays: "JP"},
		{name: "sites whose days do not meet", starts: "09:00 Asia/Tokyo; 13:00", stops: "17:00 Asia/Tokyo; 20:00", holidays: "none"},
		{name: "from one site's morning to another's evening", starts: "09:00 Asia/Kolkata", stops: "19:00", holidays: "JP"},
		{name: "by the month", starts: "0 8 1 * *", stops: "0 8 5 * *", holidays: "JP"},
		{name: "a stop alone", starts: "never", stops: "Sat 00:00", holidays: "JP"},
	} {
		s := must(New(Spec{
			Starts: must(ParseStarts(c.starts)), Stops: must(ParseStops(c.stops)),
			Zone: must(ParseZone("Europe/Berlin")), Holidays: must(ParseHolidays(c.holidays)),
		}))
		if got, isFound := s.Pitfall(); isFound != (c.hours != "") || got.Hours != c.hours || !strings.Contains(got.Effect, c.effect) {
			t.Errorf("%s: got %+v, want %q", c.name, got, c.hours)
		}
	}
}
