package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// After the restore, the cluster's versions are behind the one from which the controller would resume its watches.
func TestEtcdIsRestoredFromABackup(t *testing.T) {
	t.Parallel()
	c := privateCluster(t)
	f := c.newFleet(40)
	c.startController()
	f.order(asleep)
	f.waitFor(asleep)

	data, backup := filepath.Join(c.Dir, "etcd"), filepath.Join(c.Dir, "backup")
	must(t, errors.Join(c.Etcd.Signal(syscall.SIGSTOP), os.CopyFS(backup, os.DirFS(data)), c.Etcd.Signal(syscall.SIGCONT)))
	f.order(awake)
	f.waitFor(awake)

	c.APIServer.Kill()
	c.Etcd.Kill()
	must(t, errors.Join(os.RemoveAll(data), os.Rename(backup, data), c.Etcd.Start(t.Context()), c.APIServer.Start(t.Context())))
	if got := f.census(); got.in[asleep] != len(f.counts) {
		t.Fatalf("the backup has %+v", got)
	}
	f.order(awake)
	f.waitFor(awake)
}
