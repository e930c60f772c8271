package view

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
)

// backupHorizon is how far ahead backups are compared with sleeps. It covers a monthly backup.
const backupHorizon = 5 * Week

var (
	// ScheduledBackupKind is CloudNativePG's kind for regular backups. The operator fails each backup of a hibernated Cluster.
	ScheduledBackupKind = schema.GroupVersionKind{Group: "postgresql.cnpg.io", Version: "v1", Kind: "ScheduledBackup"}
	// BackedUpKind is the Kind in a Ref to a Cluster of CloudNativePG.
	BackedUpKind = kinds.NameOf(schema.GroupKind{Group: ScheduledBackupKind.Group, Kind: "Cluster"})

	// backupParser reads a schedule as the operator does, with the seconds first.
	backupParser = cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.DowOptional | cron.Descriptor)
)

// ScheduledBackup is the part of such an object that says when which Cluster is backed up.
type ScheduledBackup struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Schedule string `json:"schedule"`
		Suspend  bool   `json:"suspend"`
		Cluster  struct {
			Name string `json:"name"`
		} `json:"cluster"`
	} `json:"spec"`
}

// Cluster returns the workload that it backs up.
func (b ScheduledBackup) Cluster() decide.Ref {
	return decide.Ref{Kind: BackedUpKind, Namespace: b.Metadata.Namespace, Name: b.Spec.Cluster.Name}
}

// times returns when it is due, or false if the operator makes no backup for it.
func (b ScheduledBackup) times() (cron.Schedule, bool) {
	// The operator refuses a zone in a schedule, and the parser panics on some.
	if hasZone := strings.Contains(b.Spec.Schedule, "TZ="); hasZone || b.Spec.Suspend {
		return nil, false
	}
	times, err := backupParser.Parse(b.Spec.Schedule)
	return times, err == nil
}

// BackupWarning says that a backup is due while the hours of its Cluster have that asleep. It is empty if none is. The
// schedule is read in UTC, which is the zone of the operator's container.
func (s *Snapshot) BackupWarning(ctx context.Context, backup ScheduledBackup) string {
	times, isActive := backup.times()
	if in, exists := s.Fleet.Lookup(backup.Cluster()); !isActive || !exists || !in.Policy.SleepsByHours() {
		return ""
	}
	from, to := s.Now.UTC(), s.Now.Add(backupHorizon).UTC()
	routine, _ := s.Routine(ctx, backup.Cluster(), from, to) // Hours that fire too often for a forecast are reported elsewhere.
	isDueWhile := map[State]bool{}
	for span := range routine.Between(from, to) {
		if due := times.Next(span.At.Add(-time.Second)); due.IsZero() {
			break
		} else if due.Before(span.End) {
			isDueWhile[span.State] = true
		}
	}
	if !isDueWhile[Asleep] {
		return ""
	}
	share := "every backup"
	if isDueWhile[Awake] {
		share = "some backups"
	}
	return fmt.Sprintf("%s of the ScheduledBackup %s will fail, as %s (seconds first, in UTC) is due while the Cluster %s is hibernated; "+
		"schedule it within the Cluster's hours", share, usertext.Plain(backup.Metadata.Name), usertext.Quote(backup.Spec.Schedule), usertext.Plain(backup.Spec.Cluster.Name))
}

// backupWarnings returns the BackupWarning of each of a workload's Backups that has one.
func (s *Snapshot) backupWarnings(ctx context.Context, ref decide.Ref) (warnings []string) {
	for _, backup := range s.Backups[ref] {
		if warning := s.BackupWarning(ctx, backup); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
