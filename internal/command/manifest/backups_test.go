package manifest

import (
	"fmt"
	"testing"
	"time"
)

func TestBackupsInASleep(t *testing.T) {
	const both = `apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: regular}
spec: {%s}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg, annotations: {offhours/hours: %s}}
spec: {instances: 3}
`
	const office, ofPG = "Mon-Fri 08:00-20:00", ", cluster: {name: pg}"
	for name, c := range map[string]struct{ spec, hours, want string }{
		"at night":         {"schedule: 0 0 2 * * *" + ofPG, office, "4 warning every backup of the ScheduledBackup regular will fail"},
		"at the weekend":   {"schedule: 0 0 12 * * *" + ofPG, office, "4 warning some backups"},
		"within the hours": {"schedule: 0 0 12 * * 1-5" + ofPG, office, ""},
		"at the stop":      {"schedule: 0 0 20 * * 1-5" + ofPG, office, "4 warning every backup"},
		"in UTC":           {"schedule: 0 0 12 * * 1-5" + ofPG, office + " Asia/Tokyo", "4 warning every backup"},
		"seconds first":    {"schedule: 0 12 2 * *" + ofPG, "08:00-20:00", "4 warning every backup"},
		"monthly":          {"schedule: '@monthly'" + ofPG, office, "4 warning every backup"},
		"on demand":        {"schedule: 0 0 12 * * 1-5" + ofPG, "on-demand", "4 warning every backup"},
		"suspended":        {"schedule: 0 0 2 * * *, suspend: true" + ofPG, office, ""},
		"another Cluster":  {"schedule: 0 0 2 * * *, cluster: {name: other}", office, ""},
		"never":            {"schedule: 0 0 2 30 2 *" + ofPG, office, ""},
		"unreadable":       {"schedule: TZ=UTC" + ofPG, office, ""},
	} {
		t.Run(name, func(t *testing.T) {
			set := read(t, fmt.Sprintf(both, c.spec, c.hours))
			set.AdviseOnBackups(t.Context(), time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC))
			expectFinding(t, set, c.want)
		})
	}
}
