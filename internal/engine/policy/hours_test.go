package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func withHours(value string) *Policy {
	return NewResolver(Defaults{}).Resolve(Subject{KindNames: deployment, Annotations: Annotations{Hours: value}}, Namespace{Name: "dev"})
}

// hoursAsTyped has the spellings of each clean value.
var hoursAsTyped = map[string][]string{
	"Mon-Fri 09:00-17:00": {
		"weekdays 9-17", "MON-FRI 9AM-5PM", "mon–fri 09:00–17:00", "Mon - Fri 9:00 - 17:00", "Monday to Friday, 9 a.m. to 5 p.m.",
		"Mon-Fri: 9h-17h", "9.00-17.00 weekdays", "Mon-Fri 9-5pm", "Mon-Fri 9am-5", "every weekday from 9am until 5pm",
		"Mon-Fri - 09:00-17:00", "09:00-17:00 - Mon-Fri", "\ufeff“Mon〜Fri ０９：００〜１７：００”\r\n", "Mo-Fr 09:00:00..17:00:00;",
		"Mon-Fri 09:00 -17:00", "Mon-Fri 09:00-17:00Z", "Mon-Fri 09-17 utc", "Mon,Tue,Wed,Thu,Fri 9am—17:00",
	},
	"3rd Sun 09:00-17:00":                 {"third Sunday 9-17", "9am-5pm on the 3rd Sunday of the month", "every third Sun of each month, 9-17"},
	"1st Sat, 3rd Sat 09:00-17:00":        {"1st and 3rd Saturdays 9-17", "1st,3rd Sat 9-17", "First & Third Sat 9-17"},
	"Mon-Fri, last Sat 09:00-17:00":       {"weekdays and every last Saturday 9-17"},
	"last workday 09:00-17:00 Asia/Tokyo": {"Last working day of the month 9-17 Asia/Tokyo", "9-17 last business day (Asia/Tokyo)"},
	"22:00-06:00":                         {"22-6", "10pm-6am", "daily 22:00 -06:00", "22:00-6:00"},
	"Fri 18:00-24:00":                     {"Fri 18-0", "Fri 6pm-midnight", "Fri 6pm-12am", "Fri 18-24", "Fri 18:00-23:59", "Fri 6pm-11:59pm"},
	"08:00-12:00":                         {"8am-noon", "8-12 noon", "08-12", "8:00-12:00"},
	"00:00-24:00":                         {"0-24", "00:00-00:00", "midnight to midnight"},
	"09:00-17:00 Asia/Tokyo": {
		"9 - 17 asia/tokyo", "TZ=Asia/Tokyo 9-17", "9-17 (Asia/Tokyo)", "9am-5pm, Asia/Tokyo", "CRON_TZ=Asia/Tokyo daily 9-17",
	},
	"09:00-17:00 America/Port-au-Prince": {"9-17 AMERICA/PORT-AU-PRINCE"},
	"09:00-17:00 +09:00":                 {"09:00-17:00+09:00", "9-17 UTC+9", "9-17 GMT +9"},
	"09:00-17:00 UTC-5":                  {"09:00-17:00 -05:00", "9-17 -0500"},
	"2027-01-16 21:00-23:00 Asia/Tokyo":  {"2027/1/16 21-23 Asia/Tokyo", "2027-01-16T21:00-23:00 Asia/Tokyo", "9pm-11pm on 2027-01-16 Asia/Tokyo"},
	"2027-01-16..2027-01-17 10:00-16:00": {"2027-01-16 – 2027-01-17 10-16", "from 2027-01-16 to 2027-01-17, 10am-4pm"},
	"09:00-17:00 Europe/Berlin except DE-BE, 2027-01-18": {
		"9-17 Europe/Berlin, EXCEPT de-be,2027-01-18", "9-17 Europe/Berlin (except DE-BE, 2027-01-18)",
	},
	"09:00-17:00 except FR":            {"9-17 except FR, FR"},
	"Mon 09:00-17:00; Sat 10:00-14:00": {"Mon 9-17\r\nSat 10-14\r\n", `"Mon 9-17"; "Sat 10-14"`},
	"on-demand":                        {"On Demand", "on–demand\n"},
}

func TestSpellingsOfHours(t *testing.T) {
	for clean, spellings := range hoursAsTyped {
		for other := range hoursAsTyped {
			if other != clean && withHours(other).SameHours(withHours(clean)) {
				t.Errorf("%q is taken for %q", other, clean)
			}
		}
		for _, typed := range spellings {
			if p := withHours(typed); !p.HasHours() || !p.SameHours(withHours(clean)) {
				t.Errorf("%q does not mean %q: %v", typed, clean, p.Faults)
			}
		}
	}
}

var refusedHours = map[string]string{
	"":                                    "it is empty",
	"Mon-Fri 9-5":                         "write 09:00-17:00 or 09:00-05:00",
	"Mon-Fri 9:00-5:30":                   "write 09:00-17:30 or 09:00-05:30",
	"08:00-8:00":                          "write 08:00-20:00 or 08:00-08:00",
	"8-12":                                "write 08:00-24:00 or 08:00-12:00",
	"7-9pm":                               "write 07:00-21:00 or 19:00-21:00",
	"9am-11":                              "write 09:00-11:00 or 09:00-23:00",
	"Fri midnight-06:00":                  "midnight could begin or end the day",
	"Fri 24:00-06:00":                     "write 00:00 on the next day",
	"08:00-25:00":                         "there is no hour 25",
	"0800-1700":                           "HH:MM",
	"Mon-Fri":                             "for whole days",
	"24/7":                                "for whole days",
	"Mon-Fri 08:00":                       "no span of time",
	"0 8 * * 1-5":                         "cron belongs in offhours/start",
	"1-5 08:00-20:00":                     "name days as in Mon-Fri",
	"Mon-Fri 8-17, Sat 10-14":             `separate windows with ";"`,
	"Mon 08:00-Fri 20:00":                 "a day at most",
	"Mon- 08:00-20:00":                    `"mon-" is no day`,
	"Mon 9-17; Fry 9-17":                  `in "Fry 9-17", "fry" is no day`,
	"9-17 = 3":                            "offhours/start-replicas",
	"9-17 JST":                            "write Asia/Tokyo",
	"TZ=UTC 9-17 Asia/Tokyo":              "a zone twice",
	"01/02/2027 9-17":                     "write 2027-02-01 or 2027-01-02",
	"2027-02-30 9-17":                     "no such date",
	"2027-01-17..2027-01-16 9-17":         "ends before it begins",
	"Mon-Fri, 2027-01-16 9-17":            "both weekdays and dates",
	"9-17 except":                         `nothing follows "except"`,
	"9-17 except 2027-02-30":              `after "except", `,
	"Mo-Fr 9-17 except Fr":                "a day of the week",
	"9-17 except Sat, Sun":                "a day of the week",
	"9-17 except US PT":                   `two countries, US (United States) and PT (Portugal)`,
	"9-17 except in DE":                   `two countries, IN (India) and DE (Germany)`,
	"9-17 except DE-BY, BW":               `write DE-BW for the region`,
	"9-17 except 2027-01-18 PT":           `"PT" would add`,
	"9-17 except JP, Fr":                  `"Fr" is a day of the week`,
	"9-17 except DE BE":                   "write DE-BE",
	"9-17 except US CA":                   "write US-CA",
	"Mon-Fri 1:00-5:00":                   "write 13:00-17:00 or 01:00-05:00",
	"1:30-5:30":                           "write 13:30-17:30 or 01:30-05:30",
	"2-6":                                 "write 14:00-18:00 or 02:00-06:00",
	"Dec 24 09:00-12:00":                  "date needs a year",
	"24 December 09:00-12:00":             "date needs a year",
	"Dec 24-26 09:00-12:00":               "date needs a year",
	"9-17 except DE BY":                   "write DE-BY",
	"daily except Sun 9-17":               `no span before "except"`,
	"sun#3 9-17":                          "write 3rd Sun",
	"0 8 * * sun#3":                       `such as "3rd Sun 08:00-24:00"`,
	"Thu 20-23 inherited":                 "as a window of its own",
	"6th Sun 9-17":                        "write 1st to 5th, or last",
	"0th workday 9-17":                    "write 1st to 23rd, or last",
	"1st Sat, Sun 9-17":                   "give each day its own ordinal",
	"1st Mon-Fri 9-17":                    "give each day its own ordinal",
	"every second Tuesday 9-17":           "could count weeks",
	"2nd last Fri 9-17":                   `"last" cannot be counted`,
	"second to last Fri 9-17":             "cannot be counted",
	"1st-3rd workday 9-17":                "needs its day right after it",
	"15th 9-17":                           "needs its day right after it",
	"last weekday 9-17":                   `"first workday"`,
	"3rd Sun 2027-01-17 9-17":             "both weekdays and dates",
	"inherited, Thu 20-23":                "as a window of its own",
	"never":                               "never awake or never asleep",
	"9-17; on-demand":                     "must stand alone",
	strings.Repeat("9-17;", 65):           "over the limit of 64",
	"2027-01-16 21:00 - 2027-01-17 02:00": "a day at most",
}

func TestRefusedHours(t *testing.T) {
	for typed, cause := range refusedHours {
		if p := withHours(typed); len(p.Faults) != 1 || p.HasHours() || !strings.Contains(p.Faults[0].Error(), cause) {
			t.Errorf("%q: faults = %v, want one with %q", typed, p.Faults, cause)
		}
	}
}

func TestHoursAndThePairAreOneSetting(t *testing.T) {
	hours, pair := Annotations{Hours: "09:00-17:00"}, Annotations{Start: "08:00", Stop: "20:00"}
	for _, c := range []struct {
		name                     string
		own, namespace, defaults Annotations
		kind                     string
		want                     string // the next stop, or a part of the fault
	}{
		{name: "a default", defaults: hours, want: "17:00"},
		{name: "hours over a pair", own: hours, namespace: pair, want: "17:00"},
		{name: "a pair over hours", own: pair, namespace: hours, want: "20:00"},
		{name: "a Namespace's hours hide a default pair", namespace: hours, defaults: pair, want: "17:00"},
		{name: "a Namespace's pair hides default hours", own: Annotations{Stop: "22:00"}, namespace: pair, defaults: hours, want: "22:00"},
		{name: "hours hide what is invalid above", own: hours, namespace: Annotations{Stop: "25:00"}, want: "17:00"},
		{name: "never cancels them", own: Annotations{Stop: "never"}, namespace: hours, defaults: pair, want: "no schedule"},
		{name: "both on one object", own: Annotations{Hours: "9-17", Start: "08:00", Stop: "20:00"}, want: "another form"},
		{name: "a stop over them", own: Annotations{Stop: "22:00"}, namespace: hours, defaults: pair, want: "half of a schedule"},
		{name: "a start over them", namespace: Annotations{Start: "07:00"}, defaults: hours, want: "half of a schedule"},
		{name: "a CronJob's stop over them", kind: "cronjob", own: Annotations{Stop: "22:00"}, namespace: hours, want: "half of a schedule"},
		{name: "they do not reach a CronJob", kind: "cronjob", namespace: hours, want: "no schedule"},
	} {
		t.Run(c.name, func(t *testing.T) {
			defaults, err := ParseDefaults(c.defaults, "env!=prod")
			if err != nil {
				t.Fatal(err)
			}
			subject := Subject{KindNames: deployment, Annotations: c.own}
			if c.kind != "" {
				subject.KindNames = []string{c.kind}
			}
			p, got := NewResolver(defaults).Resolve(subject, Namespace{Annotations: c.namespace}), "no schedule"
			if len(p.Faults) > 0 {
				got = fmt.Sprint(p.Faults)
			} else if p.Schedule != nil {
				got = p.Schedule.Around(time.Date(2027, 1, 12, 12, 0, 0, 0, time.UTC)).NextStop.At.Format("15:04")
			}
			if !strings.Contains(got, c.want) || len(p.Faults) > 1 {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestMonthlyDaysInCronPrintTheirHours(t *testing.T) {
	for _, c := range []struct{ start, stop, want string }{
		{"0 8 * * sun#3", "0 20 * * sun#3", `hours: "3rd Sun 08:00-20:00"`},
		{"30 7 ? * 5L", "0 19 * * *", `hours: "last Fri 07:30-19:00"`},
		{"0 8 LW * *", "20:00", `hours: "last workday 08:00-20:00"`},
		{"0 8 1W,L * *", "0 20 1W,L * *", `hours: "first workday, last day 08:00-20:00"`},
		{"0 22 * * 6#1 Asia/Tokyo", "06:00 Asia/Tokyo", `hours: "1st Sat 22:00-06:00 Asia/Tokyo"`},
		{"0 8 * * 1-5; 0 10 * * 7#2", "0 20 * * 1-5; 0 14 * * 0#2", `hours: "Mon-Fri 08:00-20:00; 2nd Sun 10:00-14:00"`},
		{"last Fri 08:00", "last Fri 20:00", `hours: "last fri 08:00-20:00"`},
		{"Sun#3 08:00", "Sun#3 20:00", `hours: "3rd Sun 08:00-20:00"`},
		{"never", "0 20 L * *", `hours, such as "last day 00:00-20:00"`},
		{"0 8 * * sun#3", "0 6 * * *; 0 20 * * *", `hours: "3rd Sun 08:00-20:00"`},
		{"0 8 15W * *", "20:00", `hours, such as "11th workday 08:00-20:00"`},
		{"0 8 * 6 sun#3", "20:00", `hours, such as "3rd Sun 08:00-20:00"`},
		{"0 8 * * sun#3", "never", `hours, such as "3rd Sun 08:00-24:00"`},
		{"0 8 * * sun#9", "20:00", `hours, such as "last Fri 08:00-20:00"`},
		{"0 8 L-2 * *", "20:00", `hours, such as "last Fri 08:00-20:00"`},
	} {
		if faults := Check(Annotations{Start: c.start, Stop: c.stop}, FromWorkload, nil); len(faults) == 0 || !strings.HasSuffix(faults[0].Error(), c.want) {
			t.Errorf("%q and %q: the faults are %v, want %s", c.start, c.stop, faults, c.want)
		}
	}
}

func TestHoursThatAreInherited(t *testing.T) {
	const office, evening, saturday = "Mon-Fri 9-17", "Thu 17-23", "Sat 10-14"
	for name, c := range map[string]struct {
		own                 string
		namespace, defaults Annotations
		want, fault         string
	}{
		"from the Namespace": {own: "inherited; " + evening, namespace: Annotations{Hours: office}, defaults: Annotations{Hours: saturday}, want: evening + ";" + office},
		"from the default":   {own: evening + "\nInherited", defaults: Annotations{Hours: office}, want: evening + ";" + office},
		"through two levels": {
			own: "inherited;" + evening, namespace: Annotations{Hours: "inherited;" + saturday}, defaults: Annotations{Hours: office},
			want: evening + ";" + saturday + ";" + office,
		},
		"by the Namespace":     {namespace: Annotations{Hours: "inherited;" + evening}, defaults: Annotations{Hours: office}, want: evening + ";" + office},
		"alone":                {own: "inherited", namespace: Annotations{Hours: "on-demand"}, want: "on-demand"},
		"added to on-demand":   {own: "inherited;" + evening, namespace: Annotations{Hours: "on-demand"}, want: evening},
		"nothing above":        {own: "inherited;" + evening, fault: "inherits no hours"},
		"a pair hides a level": {own: "inherited", namespace: Annotations{Start: "08:00", Stop: "20:00"}, defaults: Annotations{Hours: office}, fault: "inherits no hours"},
		"a fault above":        {own: "inherited;" + evening, namespace: Annotations{Hours: "9-5"}, fault: `"9-5" on Namespace dev`},
	} {
		defaults, err := ParseDefaults(c.defaults, "env!=prod")
		if err != nil {
			t.Fatal(err)
		}
		subject := Subject{KindNames: deployment}
		if c.own != "" {
			subject.Annotations = Annotations{Hours: c.own}
		}
		p := NewResolver(defaults).Resolve(subject, Namespace{Name: "dev", Annotations: c.namespace})
		if c.fault != "" && (p.HasHours() || len(p.Faults) != 1 || !strings.Contains(p.Faults[0].Error(), c.fault)) {
			t.Errorf("%s: the faults are %v, want one with %q", name, p.Faults, c.fault)
		}
		if c.want != "" && (!p.HasHours() || !p.SameHours(withHours(c.want))) {
			t.Errorf("%s: the hours are not %q: %v %v", name, c.want, p.Settings, p.Faults)
		}
	}
	if _, err := ParseDefaults(Annotations{Hours: "inherited"}, "env!=prod"); err == nil {
		t.Error("a default inherits hours")
	}
}

func FuzzHours(f *testing.F) {
	for _, spellings := range hoursAsTyped {
		for _, typed := range spellings {
			f.Add(typed)
		}
	}
	for typed := range refusedHours {
		f.Add(typed)
	}
	now := time.Date(2027, 3, 28, 1, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		p := withHours(value)
		if message := fmt.Sprint(p.Faults); p.HasHours() == (len(p.Faults) > 0) || strings.ContainsAny(message, "\x1b\n\r") {
			t.Fatalf("it must have either hours or a printable fault: %q", message)
		}
		if p.Schedule == nil {
			return
		}
		w := p.Schedule.Around(now)
		if w.Latest.At.After(now) {
			t.Errorf("the latest firing is at %v", w.Latest.At)
		}
		if turns := w.Next.At.After(now) && w.Next.Start == w.IsAsleep(); !w.Next.IsZero() && !turns {
			t.Errorf("the next firing changes nothing: %+v", w)
		}
	})
}

func TestTheLimitOfWarmUp(t *testing.T) {
	for value, isValid := range map[string]bool{"0": true, "6 hours": true, "6h1s": false, "20": false} {
		if p := withOfficeHours(WarmUp, value); (len(p.Faults) == 0) != isValid {
			t.Errorf("%q: faults = %v", value, p.Faults)
		}
	}
}
