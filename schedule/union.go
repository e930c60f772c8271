package schedule

import (
	"cmp"
	"slices"
	"time"
)

// union finds the firings of Hours: it starts where a window opens while none is open, and stops where the last closes.
type union struct {
	// windows all have a zone.
	windows  []hoursWindow
	holidays Holidays
}

// opening is a time for which a window, or the union, is open.
type opening struct{ opens, closes time.Time }

// The search for a firing looks at a few days first, and at ever more of them up to the horizon. So its cost follows the
// distance to the firing, and hours that are always open, or never, cost one walk to the horizon.
const (
	shortestLook = 2 * secondsPerDay * time.Second
	longestLook  = 128 * secondsPerDay * time.Second
	furthestLook = time.Duration(horizon) * secondsPerDay * time.Second
)

func unionOf(spec Spec) union {
	windows := slices.Clone(spec.Hours.windows)
	for i := range windows {
		windows[i].zone = cmp.Or(windows[i].zone, spec.Zone)
	}
	return union{windows, spec.Holidays}
}

func (u union) find(t time.Time) foundWindow {
	found := foundWindow{Window: Window{Latest: u.latest(t), isOfHours: true}}
	ahead := u.nextTwo(t)
	found.Next, found.NextStart, found.NextStop = ahead[0], ahead[0], ahead[1]
	if found.Latest.Start {
		found.NextStart, found.NextStop = ahead[1], ahead[0]
	}
	// Where there is no firing within the horizon, one may still come into it later.
	found.from, found.until = cmp.Or(found.Latest.At, t.AddDate(-1, 0, 0)), cmp.Or(found.Next.At, t.AddDate(1, 0, 0))
	return found
}

// latest returns the last firing at or before t. If there is none, its Start still reports whether a window is open.
func (u union) latest(t time.Time) Firing {
	for to, look := t, shortestLook; t.Sub(to) < furthestLook; to, look = to.Add(-look), min(2*look, longestLook) {
		if firings := u.firingsIn(to.Add(-look), to); len(firings) > 0 {
			return firings[len(firings)-1]
		}
	}
	return Firing{Start: u.isOpen(t)}
}

func (u union) nextTwo(t time.Time) (next [2]Firing) {
	found := 0
	for from, look := t, shortestLook; from.Sub(t) < furthestLook; from, look = from.Add(look), min(2*look, longestLook) {
		if found += copy(next[found:], u.firingsIn(from, from.Add(look))); found == len(next) {
			break
		}
	}
	return next
}

// isHoliday reports whether a window does not open on d. Whoever gives a window a date means that date, so only its own
// "except" drops it.
func (u union) isHoliday(w hoursWindow, d day) bool {
	return w.except.has(d) || (w.dates == nil && u.holidays.has(d))
}

func (u union) isOpen(t time.Time) bool {
	return slices.ContainsFunc(u.openingsNear(t, t), func(o opening) bool { return !t.Before(o.opens) && t.Before(o.closes) })
}

// firingsIn returns those after from, up to and including to, in order.
func (u union) firingsIn(from, to time.Time) (firings []Firing) {
	for _, o := range u.openingsNear(from, to) {
		for _, f := range [...]Firing{{At: o.opens, Start: true}, {At: o.closes}} {
			if f.At.After(from) && !f.At.After(to) {
				firings = append(firings, f)
			}
		}
	}
	return firings
}

// openingsNear returns those of the union, in order. They are right between from and to; beyond, they may be cut short.
func (u union) openingsNear(from, to time.Time) (joined []opening) {
	var all []opening
	for _, w := range u.windows {
		for d, last := w.firstDayToReach(from), dateOf(to.In(w.zone))+1; d <= last; d++ {
			if !u.isMeantFor(w, d) || u.isHoliday(w, d) {
				continue
			}
			// A window that lies within the gap of daylight saving never opens.
			if o := w.openingOn(d); o.opens.Before(o.closes) {
				all = append(all, o)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b opening) int { return a.opens.Compare(b.opens) })
	for _, o := range all {
		switch last := len(joined) - 1; {
		case last < 0 || o.opens.After(joined[last].closes):
			joined = append(joined, o)
		case o.closes.After(joined[last].closes):
			joined[last].closes = o.closes
		}
	}
	return joined
}

// firstDayToReach is the earliest day whose window can last until t. A window ends on the day after its own at the latest,
// and daylight saving can move that end past midnight.
func (w hoursWindow) firstDayToReach(t time.Time) day { return dateOf(t.In(w.zone)) - 2 }

// isMeantFor reports whether d is one of the window's DAYS, be it a holiday or not. A holiday is no workday, though.
func (u union) isMeantFor(w hoursWindow, d day) bool {
	if w.dates != nil {
		return w.dates.has(d)
	}
	return has(w.weekdays, int(d.weekday())) || w.monthly.has(d, func(other day) bool { return u.isHoliday(w, other) })
}

func (w hoursWindow) openingOn(d day) opening {
	return opening{d.at(w.opens).in(w.zone), d.at(w.closes).in(w.zone)}
}
