// Package holidays reads a holidays value, and the calendars that it can name: the built-in table of public holidays,
// and the users' own lists and iCalendar files.
package holidays

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Set is the days off that a value stands for. It never changes, and the zero value has no days.
// It converts to schedule.Holidays and back.
type Set struct{ root *list }

// A list is a value or a calendar: its own days and those of the lists that it includes, without the removed ones.
// All values that name a calendar share its list.
type list struct {
	// calendar is the code or the name. An annotation's value has none.
	calendar string
	// isNamed marks a calendar from the ConfigMap.
	isNamed bool
	// written is the items in one spelling and order.
	written  string
	spans    []span
	includes []*list
	removed  []span
	notes    []Note
	// firstYear and lastYear are the ends of what the list knows. Each is 0 if there is no such end.
	firstYear, lastYear int
	// blocks maps the first day of each block that was asked for to its *block, so that a day costs the same in any list.
	blocks sync.Map
	// byName is made when a "not NAME" first needs it.
	byName    daysByName
	indexOnce sync.Once
}

const daysInBlock = 512

type block [daysInBlock]bool

// Holiday is a day off. A date in an annotation has no name.
type Holiday struct {
	Date Day    `json:"date"`
	Name string `json:"name,omitempty"`
}

// Has reports whether a day is off. It is cheap.
func (s Set) Has(d Day) bool { return s.root != nil && s.root.has(d) }

// On returns the name of a day, and whether it is off.
func (s Set) On(d Day) (name string, ok bool) {
	if !s.Has(d) {
		return "", false
	}
	return s.root.nameOf(d), true
}

// In returns the days off in a year.
func (s Set) In(year int) []Holiday {
	days := []Holiday{}
	for whole, d := wholeYear(year), date(year, time.January, 1); whole.has(d); d++ {
		if name, ok := s.On(d); ok {
			days = append(days, Holiday{d, name})
		}
	}
	return days
}

// Equal reports whether the same items were written, in whatever spelling and order. It does not compare what the named
// calendars hold, so that a change to one of them is no change of a schedule.
func (s Set) Equal(other Set) bool { return s.String() == other.String() }

// String returns the items in one spelling and order.
func (s Set) String() string {
	if s.root == nil {
		return "none"
	}
	return s.root.written
}

// HasNamedCalendar reports whether its days can change while the value stays the same.
func (s Set) HasNamedCalendar() bool {
	return slices.ContainsFunc(s.root.all(), func(l *list) bool { return l.isNamed })
}

// Uncovered warns of each calendar that does not reach this year, and so has no holidays in it.
func (s Set) Uncovered(year int) (warnings []string) {
	for _, l := range s.root.all() {
		known := "this release of offhours knows the holidays of " + l.calendar
		switch {
		case year < l.firstYear:
			warnings = append(warnings, fmt.Sprintf("%s only from %d on", known, l.firstYear))
		case l.lastYear != 0 && year > l.lastYear:
			warnings = append(warnings, fmt.Sprintf("%s only until the end of %d; upgrade it, or list the dates", known, l.lastYear))
		}
	}
	return warnings
}

// Notes returns what the calendars have left out of a year. A day that is off all the same gets no such note.
func (s Set) Notes(year int) (notes []Note) {
	whole := wholeYear(year)
	for _, l := range s.root.all() {
		for _, note := range l.notes {
			concernsYear := whole.has(note.Date) || (note.repeats && note.Date < whole.first)
			isMoot := !note.repeats && s.Has(note.Date)
			if concernsYear && !isMoot {
				notes = append(notes, note)
			}
		}
	}
	slices.SortStableFunc(notes, func(a, b Note) int { return cmp.Compare(a.Date, b.Date) })
	return notes
}

func (l *list) has(d Day) bool {
	first := d &^ (daysInBlock - 1)
	return l.blockFrom(first)[d-first]
}

func (l *list) blockFrom(first Day) *block {
	if known, ok := l.blocks.Load(first); ok {
		return known.(*block)
	}
	days := &block{}
	for _, included := range l.includes {
		for i, isOff := range included.blockFrom(first) {
			days[i] = days[i] || isOff
		}
	}
	days.mark(first, l.spans, true)
	days.mark(first, l.removed, false)
	l.blocks.Store(first, days)
	return days
}

// mark sets the days of the spans in a block that begins on first.
func (b *block) mark(first Day, spans []span, isOff bool) {
	// Yearly spans are first gathered in one leap year, so that each day of the block is converted only once.
	var yearly [366]bool
	newYear := wholeYear(leapYear).first
	for _, s := range spans {
		if s.yearly {
			for d := s.first; d != s.last; d = newYear + (d+1-newYear)%Day(len(yearly)) {
				yearly[d-newYear] = true
			}
			yearly[s.last-newYear] = true
			continue
		}
		for d := max(first, s.first); d <= min(first+daysInBlock-1, s.last); d++ {
			b[d-first] = isOff
		}
	}
	for i := range b {
		if yearly[(first+Day(i)).inLeapYear()-newYear] {
			b[i] = isOff
		}
	}
}

// nameOf returns the name of a day that the list has. A calendar's name for it goes first, as it is the more exact:
// in "JP, Dec 29..Jan 3", January 1 is New Year's Day.
func (l *list) nameOf(d Day) string {
	for _, included := range l.includes {
		if !included.has(d) {
			continue
		}
		if name := included.nameOf(d); name != "" {
			return name
		}
	}
	for _, s := range l.spans {
		if s.has(d) {
			return s.name
		}
	}
	return ""
}

// all returns the list and those that it includes at any depth, each once.
func (l *list) all() []*list {
	if l == nil {
		return nil
	}
	lists, seen := []*list{l}, map[*list]bool{l: true}
	for i := 0; i < len(lists); i++ {
		for _, included := range lists[i].includes {
			if !seen[included] {
				lists, seen[included] = append(lists, included), true
			}
		}
	}
	return lists
}
