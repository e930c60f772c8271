// Package flux tests offhours beside the apply code of Flux. It is a module of its own, so that the product does not
// depend on that code.
package flux

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
)

const inGit = `
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: default, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: nginx, image: nginx}]}}
`

func TestOverridesAndLabelsOutlastASync(t *testing.T) {
	ctx := t.Context()
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	must(t, err)
	t.Cleanup(plane.Stop)
	must(t, plane.Install(ctx))
	binary, err := controlplane.Build(ctx, t.TempDir())
	must(t, err)
	controller, err := plane.NewController(ctx, controlplane.ControllerOptions{Binary: binary})
	must(t, err)
	must(t, controller.Start(ctx))
	offhours := func(args ...string) {
		_, err := controlplane.Output(exec.CommandContext(ctx, binary, append(args, "web", "--kubeconfig", plane.Kubeconfig, "--namespace=default")...))
		must(t, err)
	}

	sync(t, plane)
	_, err = plane.Kubectl(ctx, "annotate", "deployment/web", "--namespace=default", "by-kubectl=yes")
	must(t, err)
	offhours("sleep", "--for=1d")
	waitForCount(t, plane, 0)
	web := sync(t, plane)
	if web.Annotations["by-kubectl"] != "" {
		t.Fatal("Flux has left what kubectl wrote, so this test no longer shows anything")
	}
	if web.Annotations["offhours/asleep-until"] == "" || web.Labels["offhours/restore-replicas"] != "1" || *web.Spec.Replicas != 0 {
		t.Errorf("asleep, a sync leaves %d replicas, %v and %v", *web.Spec.Replicas, web.Annotations, web.Labels)
	}

	offhours("wake", "--reason=a demo")
	waitForCount(t, plane, 1)
	if web = sync(t, plane); web.Annotations["offhours/awake-until"] == "" || !strings.Contains(web.Annotations["note.offhours/awake-until"], "a demo") {
		t.Errorf("awake, a sync leaves %v", web.Annotations)
	}
}

// sync applies the manifest as kustomize-controller does, which takes over the fields of every manager whose name begins
// with "kubectl". It returns the Deployment as it then is.
func sync(t *testing.T, plane *controlplane.ControlPlane) *appsv1.Deployment {
	t.Helper()
	objects, err := utils.ReadObjects(strings.NewReader(inGit))
	must(t, err)
	options := ssa.DefaultApplyOptions()
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	poller := polling.NewStatusPoller(plane.Client, plane.Client.RESTMapper(), polling.Options{})
	manager := ssa.NewResourceManager(plane.Client, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	_, err = manager.ApplyAll(t.Context(), objects, options)
	must(t, err)
	return deployment(t, plane)
}

func deployment(t *testing.T, plane *controlplane.ControlPlane) *appsv1.Deployment {
	t.Helper()
	web := &appsv1.Deployment{}
	must(t, plane.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "web"}, web))
	return web
}

func waitForCount(t *testing.T, plane *controlplane.ControlPlane, replicas int32) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return *deployment(t, plane).Spec.Replicas == replicas, nil
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
