package holidays

import "fmt"

// A Note explains why a day that a calendar lists is no day off.
type Note struct {
	Calendar string `json:"calendar"`
	// Line is where the event begins in an iCalendar file.
	Line int    `json:"line,omitempty"`
	Date Day    `json:"date"`
	Name string `json:"name,omitempty"`
	Why  string `json:"why"`
	// repeats means that Date is only the first of a series.
	repeats bool
}

func (n Note) String() string {
	place, day := n.Calendar, n.Date.String()
	if n.Line > 0 {
		place = fmt.Sprintf("%s, line %d", n.Calendar, n.Line)
	}
	if n.repeats {
		day = "the series from " + day
	}
	if n.Name != "" {
		day = fmt.Sprintf("%s (%s)", day, n.Name)
	}
	return fmt.Sprintf("%s: %s is no day off: %s", place, day, n.Why)
}

// Summarize writes each note as a sentence. A file's notes that have one cause share a sentence if there are many, as a
// national calendar may list hundreds of regional days.
func Summarize(notes []Note) (sentences []string) {
	const mostAlike = 5
	type cause struct{ calendar, why string }
	alike, isTold := map[cause]int{}, map[cause]bool{}
	for _, n := range notes {
		alike[cause{n.Calendar, n.Why}]++
	}
	for _, n := range notes {
		switch c, isFromFile := (cause{n.Calendar, n.Why}), n.Line > 0; {
		case !isFromFile || alike[c] <= mostAlike:
			sentences = append(sentences, n.String())
		case !isTold[c]:
			sentences, isTold[c] = append(sentences, fmt.Sprintf("%s; so it is with %d more events", n, alike[c]-1)), true
		}
	}
	return sentences
}
