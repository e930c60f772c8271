package manifest

import (
	"testing"
	"time"
)

func TestAdvice(t *testing.T) {
	const (
		hours    = head + "    offhours/hours: "
		holidays = "\n    offhours/holidays: "
	)
	for name, c := range map[string]struct{ text, want string }{
		"only in the past":       {hours + "2020-01-11 18:00-23:00", "6 warning .*no window opens again"},
		"in the past, or weekly": {hours + "2020-01-11 18:00-23:00; Mon 9-17", ""},
		"open for the last time": {hours + "2027-01-04 9-17", ""},
		"always open":            {hours + "00:00-24:00", ""},
		"on a holiday":           {hours + "Mon 9-17; 2027-01-11 18:00-23:00" + holidays + "JP", ""},
		"only on a holiday":      {hours + "2027-01-11 18:00-23:00 except JP", "6 warning .*no window opens again"},
		"a default may fill in":  {hours + "inherited; 2020-01-11 18:00-23:00", ""},
	} {
		t.Run(name, func(t *testing.T) {
			set := read(t, c.text)
			set.Advise(time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC))
			expectFinding(t, set, c.want)
		})
	}
}
