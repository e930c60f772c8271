package e2e

import (
	"strconv"
	"testing"
	"time"
)

func TestHoursAndWarmUp(t *testing.T) {
	t.Parallel()
	ns := managedNamespace(t)
	opens := in(2 * time.Hour).UTC().Truncate(time.Minute)
	window := opens.Format("2006-01-02 15:04-") + opens.Add(time.Hour).Format("15:04")
	web := ns.createDeployment("web", 1, annotations{"offhours/hours": window, "offhours/start-replicas": "3", "offhours/grace": "0"})
	web.waitFor(0, asleep)
	web.waitForEvent("Slept", "outside its hours", "wakes "+opens.Format("Mon 15:04"))

	// Every moment in the first half of these six hours has passed.
	web.annotate(annotations{"offhours/warm-up": "6h"})
	web.waitFor(3, awake)
	web.waitForEvent("Woke", "0 → 3 replicas: warming up for the start at "+opens.Format("15:04"))
	web.waitForField(".metadata.labels.offhours/seen", strconv.FormatInt(opens.Unix(), 10))
}
