package holidays

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"
)

// Google's calendars of holidays also list Halloween, Mother's Day and the shifts of the clocks. Only an event's
// description says which of them are days off.

var (
	// googleHolidayUID begins with the date, which the UID of an event that a person has made does not.
	googleHolidayUID = regexp.MustCompile(`^\d{8}_\w+@google\.com$`)
	// googleDayOff is the whole description of a day that is off in all of the country, in the supported languages.
	// A regional, a tentative or a half-day holiday has a longer one.
	googleDayOff = []string{"Public holiday", "Gesetzlicher Feiertag", "Jour férié", "祝日", "공휴일"}
)

func (e event) isGoogleHoliday() bool { return googleHolidayUID.MatchString(e.id().uid) }

func (e event) isGoogleDayOff() bool {
	return slices.Contains(googleDayOff, e.value(ics.ComponentPropertyDescription))
}

// whyGoogleEventIsNotOff says why an event from Google's holidays is no day off. It is empty for every other event.
func whyGoogleEventIsNotOff(e event) string {
	description := e.value(ics.ComponentPropertyDescription)
	firstLine, rest, _ := strings.Cut(description, "\n")
	if isAdviceOnSettings := strings.Contains(rest, "Google"); isAdviceOnSettings {
		description = firstLine
	}
	switch {
	case !e.isGoogleHoliday() || e.isGoogleDayOff():
		return ""
	case description == "":
		return "Google does not call it a public holiday"
	}
	return "it may not be a whole day off everywhere, as Google says: " + displayName(description)
}

// checkGoogleFeed refuses a calendar of Google's holidays that does not mark its days off.
func checkGoogleFeed(events []event) error {
	isFromAPerson := func(e event) bool { return !e.isGoogleHoliday() }
	isObservance := func(e event) bool { return strings.HasPrefix(e.value(ics.ComponentPropertyDescription), "Observance") }
	isFeed := len(events) > 0 && !slices.ContainsFunc(events, isFromAPerson)
	isMarked := slices.ContainsFunc(events, event.isGoogleDayOff) || slices.ContainsFunc(events, isObservance)
	if isFeed && !isMarked {
		return errors.New("it has Google's holidays, and does not say which of them are days off; " +
			"export it anew, in English, or write the country's code instead")
	}
	return nil
}
