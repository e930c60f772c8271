package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kube-offhours/offhours/internal/base/holidays"
	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/command/inspect"
	"github.com/kube-offhours/offhours/internal/kube/feed"
)

const latestYear = 9999

func (a *app) newHolidays() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "holidays [VALUE]",
		Short: "List the calendars, or the days off of one holidays value",
		Long: "List the calendars that offhours/holidays can name. With a value, list its days off in a year, and the days\n" +
			"that its calendars have left out. Named calendars come from --from-file, or else from the cluster if there is one.",
		Example: `  # Which code does my region have?
  offhours holidays | grep -i india

  # What does this value come to?
  offhours holidays "US, Dec 24..Jan 1, not Columbus Day" --year 2027

  # Try an export before it goes into the ConfigMap
  offhours holidays company --from-file company.ics`,
		ValidArgsFunction: completeCalendars,
	}
	t := &target{app: a}
	t.bindNamespace(cmd)
	var output format
	output.bind(cmd)
	year := cmd.Flags().Int("year", 0, "the year whose days to list (default this year)")
	files := cmd.Flags().StringArray("from-file", nil, "a named calendar, as [KEY=]FILE; its key is the file's name unless given")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("year"):
			*year = a.clock.Now().Year()
		case len(args) == 0:
			return errors.New("--year needs a value whose days to list, such as JP")
		case *year < earliestYear || *year > latestYear:
			return fmt.Errorf("--year %d: write one such as %d", *year, a.clock.Now().Year())
		}
		// A value that was typed without quotes arrives in pieces.
		value := strings.Join(args, " ")
		named, err := t.namedCalendars(cmd, *files, value)
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return a.listCalendars(named, output)
		}
		return a.listDaysOff(value, named, *year, output)
	}
	return cmd
}

// namedCalendars returns the calendars in the files, or else in the cluster. It does not connect for a value that the
// built-in calendars can answer.
func (t *target) namedCalendars(cmd *cobra.Command, files []string, value string) (*holidays.Calendars, error) {
	_, err := holidays.Parse(value, nil, holidays.Set{})
	if needsNone := err == nil; needsNone || len(files) > 0 {
		return calendarsInFiles(files)
	}
	scope, err := t.scope(cmd, nil)
	if err != nil {
		return holidays.Unread("there is no cluster to ask"), nil //nolint:nilerr // The built-in calendars need none.
	}
	home := inspect.FindController(cmd.Context(), scope).Namespace
	return feed.LoadCalendars(cmd.Context(), scope.API, home).Named, nil
}

// calendarsInFiles reads files as `kubectl create configmap --from-file` would store them.
func calendarsInFiles(files []string) (*holidays.Calendars, error) {
	data := map[string]string{}
	for _, file := range files {
		key, path, hasKey := strings.Cut(file, "=")
		if !hasKey {
			key, path = filepath.Base(file), file
		}
		if _, isTaken := data[key]; isTaken {
			return nil, fmt.Errorf("--from-file: two files have the key %s; write KEY=FILE", usertext.Quote(key))
		}
		content, err := readCalendar(path)
		if err != nil {
			return nil, fmt.Errorf("--from-file: %w", err)
		}
		data[key] = content
	}
	return holidays.NewCalendars(data), nil
}

// readCalendar reads one byte more than the limit, which is enough for the calendar to be refused.
func readCalendar(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, holidays.MostBytes+1))
	return string(content), err
}

// calendarRow is a calendar that a value can name.
type calendarRow struct {
	Calendar string `json:"calendar"`
	// Place and LastYear are those of a built-in calendar.
	Place    string `json:"place,omitempty"`
	LastYear int    `json:"lastYear,omitempty"`
	// Error is why a named calendar is broken.
	Error string `json:"error,omitempty"`
}

func (a *app) listCalendars(named *holidays.Calendars, output format) error {
	var calendars []calendarRow
	for _, calendar := range holidays.BuiltIn().Calendars {
		calendars = append(calendars, calendarRow{Calendar: calendar.Code, Place: calendar.Name, LastYear: calendar.LastYear})
	}
	var broken []error
	for _, name := range named.Names() {
		row := calendarRow{Calendar: name}
		if _, err := named.Check(name); err != nil {
			row.Error, broken = err.Error(), append(broken, err)
		}
		calendars = append(calendars, row)
	}
	if output != forPeople {
		return cmp.Or(a.out.encode(output, calendars), errors.Join(broken...))
	}
	rows := [][]cell{heading("CALENDAR", "PLACE")}
	for _, c := range calendars {
		place := cell{text: cmp.Or(c.Place, "(named calendar)")}
		if c.Error != "" {
			place = cell{"(named calendar, broken)", red}
		}
		rows = append(rows, []cell{{text: c.Calendar}, place})
	}
	a.out.table(rows)
	return errors.Join(broken...)
}

func (a *app) listDaysOff(value string, named *holidays.Calendars, year int, output format) error {
	set, err := holidays.Parse(value, named, holidays.Set{})
	if err != nil {
		return fmt.Errorf("%s: %w", usertext.Quote(value), err)
	}
	days := set.In(year)
	switch {
	case output != forPeople:
		err = a.out.encode(output, days)
	case len(days) == 0:
		a.note(fmt.Sprintf("%s has no days off in %d", usertext.Quote(value), year))
	default:
		rows := [][]cell{heading("DATE", "DAY", "NAME")}
		for _, day := range days {
			rows = append(rows, []cell{text("%s", day.Date), {text: day.Date.Midnight().Format("Mon")}, {text: day.Name}})
		}
		a.out.table(rows)
	}
	for _, note := range holidays.Summarize(set.Notes(year)) {
		a.note(note)
	}
	a.warn(set.Uncovered(year)...)
	return err
}

func completeCalendars(_ *cobra.Command, _ []string, typed string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, calendar := range holidays.BuiltIn().Calendars {
		choices = append(choices, cobra.CompletionWithDesc(calendar.Code, calendar.Name))
	}
	return beginningWith(strings.ToUpper(typed), choices)
}
