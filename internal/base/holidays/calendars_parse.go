package holidays

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

const (
	// MostBytes is the limit of one calendar's text. Kubernetes allows no more for the whole ConfigMap.
	MostBytes     = 1 << 20
	mostCalendars = 1000
	// mostEntries limits the items of a list, and the events of an iCalendar file with their repeats.
	mostEntries = 20_000
	// mostCost limits the sum of parsedCalendar.cost. A few lines can stand for mostEntries, so the size of the ConfigMap
	// does not bound that.
	mostCost = 250_000
)

// A parsedCalendar has either a list or an error.
type parsedCalendar struct {
	list *list
	err  error
	// cost counts its entries, and the years that its rules were followed through.
	cost int

	// text and includes are all that the result depends on. text is nil for a calendar that was refused without being parsed.
	text     *calendarText
	includes []inclusion
}

// An inclusion is a word in a list, and the calendar that it stood for. That is nil if there was an error instead.
type inclusion struct {
	word     string
	calendar *list
}

// A calendarText is what the ConfigMap has under NAME or NAME.ics.
type calendarText struct {
	content string
	isFile  bool
}

// A configMapParser parses each calendar of a ConfigMap once.
type configMapParser struct {
	calendars       *Calendars
	parsed, earlier map[string]parsedCalendar
	cost            int
	// path has the calendars that are being parsed. Each includes the next.
	path []string
}

// brokenError names the calendar that an error is in.
type brokenError struct {
	name  string
	cause error
}

func (e brokenError) Error() string {
	return fmt.Sprintf("the calendar %s is broken: %v", usertext.Quote(e.name), e.cause)
}

func (e brokenError) Unwrap() error { return e.cause }

func (p *configMapParser) calendar(name string) parsedCalendar {
	if done, ok := p.parsed[name]; ok {
		return done
	}
	p.path = append(p.path, name)
	defer func() { p.path = p.path[:len(p.path)-1] }()

	text, err := p.textOf(name)
	result := p.earlier[name]
	if err != nil {
		result = parsedCalendar{err: brokenError{name, err}}
	} else if !p.isCurrent(result, text) {
		result = p.parse(name, text)
	}
	p.cost += result.cost
	p.parsed[name] = result
	return result
}

// textOf returns a calendar's text, or the reason not to parse it.
func (p *configMapParser) textOf(name string) (text calendarText, err error) {
	listText, isList := p.calendars.data[name]
	fileText, isFile := p.calendars.data[name+iCalendarSuffix]
	switch count := len(p.calendars.names); {
	case count > mostCalendars:
		return text, fmt.Errorf("there are %d calendars, over the limit of %d", count, mostCalendars)
	case isList && isFile:
		return text, fmt.Errorf("it is there both with and without %s; rename one", iCalendarSuffix)
	case len(listText)+len(fileText) > MostBytes:
		return text, fmt.Errorf("it is over the limit of %d bytes", MostBytes)
	case !canBeNamed(name):
		return text, errors.New("a value would read its name as a country's code, a date or a reserved word; rename it")
	case p.cost > mostCost:
		return text, fmt.Errorf("the calendars before it are over the limit of %d entries in all, "+
			"counting each repeat, and each year that a rule runs through; remove some, or let their series begin later", mostCost)
	}
	return calendarText{content: listText + fileText, isFile: isFile}, nil
}

// isCurrent reports whether parsing a text would give an earlier result again.
func (p *configMapParser) isCurrent(earlier parsedCalendar, text calendarText) bool {
	hasChanged := func(included inclusion) bool {
		now, err := p.calendars.find(included.word, p.include)
		return err != nil || now != included.calendar
	}
	hasSameText := earlier.text != nil && *earlier.text == text
	return hasSameText && !slices.ContainsFunc(earlier.includes, hasChanged)
}

func (p *configMapParser) parse(name string, text calendarText) parsedCalendar {
	result := parsedCalendar{text: &text}
	var err error
	if text.isFile {
		result.list, result.cost, err = parseICalendar(name, text.content)
	} else {
		result.list, err = parseList(name, text.content, func(word string) (*list, error) {
			included, err := p.calendars.find(word, p.include)
			result.includes = append(result.includes, inclusion{word, included})
			return included, err
		})
	}
	if err != nil {
		result.list, result.err = nil, brokenError{name, err}
		return result
	}
	result.list.isNamed = true
	result.cost += len(result.list.spans) + len(result.list.removed) + len(result.list.notes)
	return result
}

// include returns a calendar that a list names. Its error names only the calendar that has the fault, and not those in
// between, so that a long chain of lists does not make it long.
func (p *configMapParser) include(name string) (*list, error) {
	if i := slices.Index(p.path, name); i >= 0 {
		return nil, errors.New("the calendars name each other in a cycle, " + displayName(strings.Join(p.path[i:], " → ")+" → "+name))
	}
	included := p.calendar(name)
	if origin, ok := errors.AsType[brokenError](errors.Unwrap(included.err)); ok {
		return nil, origin
	}
	return included.list, included.err
}

func parseList(name, text string, find func(word string) (*list, error)) (*list, error) {
	items, err := splitLines(name, text)
	if err != nil {
		return nil, err
	}
	l, err := assemble(name, items, func(word string) (*list, error) {
		if strings.EqualFold(word, wordInherited) {
			return nil, errors.New(`a calendar inherits nothing; write "inherited" in the annotation`)
		}
		return find(word)
	})
	// A calendar without days still counts as written, so that filling it is no change of a schedule.
	return cmp.Or(l, &list{calendar: name}), err
}

// splitLines reads the items of a named list. A date takes its name from the comment on its line.
func splitLines(calendar, text string) (items []item, err error) {
	for i, line := range linesOf(text) {
		line, comment, _ := strings.Cut(strings.Replace(line, "＃", "#", 1), "#")
		if strings.EqualFold(usertext.Clean(line), beginCalendar) {
			return nil, fmt.Errorf("it is an iCalendar file, so its key must end in %s", iCalendarSuffix)
		}
		onLine, err := splitItems(line)
		if err != nil {
			return nil, atLine(i+1, err)
		}
		for _, it := range onLine {
			it.line, it.days.name = i+1, cmp.Or(displayName(comment), calendar)
			items = append(items, it)
		}
		if len(items) > mostEntries {
			return nil, fmt.Errorf("it is over the limit of %d items", mostEntries)
		}
	}
	return items, nil
}

// linesOf splits a file as any editor saves it.
func linesOf(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	return strings.Split(text, "\n")
}
