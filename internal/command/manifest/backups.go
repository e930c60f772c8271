package manifest

import (
	"cmp"
	"context"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kube-offhours/offhours/internal/view"
)

// A backup is a ScheduledBackup of CloudNativePG, with the place of its schedule.
type backup struct {
	view.ScheduledBackup
	origin   *document
	schedule *yaml.Node
}

func (s *Set) putBackup(d *document, namespace string) {
	b := backup{origin: d, schedule: At(d.root, "spec", "schedule")}
	if d.gvk.GroupKind() == view.ScheduledBackupKind.GroupKind() && d.decode(&b.ScheduledBackup) {
		b.Metadata.Namespace = cmp.Or(b.Metadata.Namespace, namespace)
		s.backups = append(s.backups, b)
	}
}

// AdviseOnBackups adds a Warning to the Findings for each ScheduledBackup that is due while its Cluster sleeps.
func (s *Set) AdviseOnBackups(ctx context.Context, now time.Time) {
	snapshot := &view.Snapshot{Fleet: s.Fleet, Now: now.Truncate(time.Second), FromFiles: true}
	for _, b := range s.backups {
		if warning := snapshot.BackupWarning(ctx, b.ScheduledBackup); warning != "" {
			b.origin.reportText(Warning, b.schedule, warning)
		}
	}
	s.gatherFindings()
}
