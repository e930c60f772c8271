package inspect

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/view"
)

// Backups lists the ScheduledBackups of CloudNativePG by their Cluster, with the caller's rights. It makes no request unless
// one of the Snapshot's Workloads is a Cluster that sleeps.
func (scope Scope) Backups(ctx context.Context, s *view.Snapshot) (map[decide.Ref][]view.ScheduledBackup, error) {
	isSleepingCluster := func(ref decide.Ref) bool {
		if ref.Kind != view.BackedUpKind {
			return false
		}
		in, exists := s.Fleet.Lookup(ref)
		return exists && in.Policy.SleepsByHours()
	}
	backups := map[decide.Ref][]view.ScheduledBackup{}
	if !slices.ContainsFunc(s.Workloads, isSleepingCluster) {
		return backups, nil
	}
	ctx, cancel := context.WithTimeout(ctx, scope.API.ListTimeout())
	defer cancel()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(view.ScheduledBackupKind.GroupVersion().WithKind(view.ScheduledBackupKind.Kind + "List"))
	if err := scope.API.List(ctx, &list, client.InNamespace(scope.Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("a hibernated Cluster fails each backup, and it is unknown whether one is due then: %w", err)
	}
	for _, item := range list.Items {
		var backup view.ScheduledBackup
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &backup); err != nil {
			return nil, fmt.Errorf("reading the ScheduledBackup %s: %w", item.GetName(), err)
		}
		backups[backup.Cluster()] = append(backups[backup.Cluster()], backup)
	}
	return backups, nil
}
