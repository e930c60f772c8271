package node

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// nginxImage also has a shell and wget. guest/root.sh makes a stand-in of the same name.
const nginxImage = "nginx:1.29-alpine"

// runLabel marks the Namespaces of this run, with runID.
const runLabel = "test-run"

var runID = rand.Text()

type namespace struct {
	cluster
	name string
}

// home is the Namespace in the manifests.
func (c cluster) home() namespace { return namespace{c, controlplane.Installed} }

// newNamespace makes a Namespace that goes at the test's end.
func (c cluster) newNamespace() namespace {
	c.t.Helper()
	ns := namespace{c, "offhours-test-" + strings.ToLower(rand.Text()[:5])}
	labels := map[string]string{runLabel: runID}
	must(c.t, c.client.Create(c.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.name, Labels: labels}}))
	c.t.Cleanup(func() {
		ns.showIfFailed()
		c.kubectl("delete", "namespace", ns.name, "--wait=false")
	})
	return ns
}

// showIfFailed logs what explains a failure.
func (ns namespace) showIfFailed() {
	if !ns.t.Failed() {
		return
	}
	for _, args := range []string{
		"get deployments,pods,endpointslices --output=wide",
		"events",
		"logs --selector=app.kubernetes.io/name=offhours --prefix --tail=40",
	} {
		out, _ := ns.command("kubectl", append(strings.Fields(args), "--namespace="+ns.name)...).CombinedOutput() // It has the error too.
		ns.t.Logf("kubectl %s --namespace=%s\n%s", args, ns.name, out)
	}
}

func (ns namespace) kubectl(args ...string) string {
	ns.t.Helper()
	return ns.cluster.kubectl(append([]string{"--namespace=" + ns.name}, args...)...)
}

func (ns namespace) helm(args ...string) {
	ns.t.Helper()
	ns.run("", "helm", append(args, "--namespace="+ns.name, timeout)...)
}

// offhours runs the binary that `make build` has made.
func (ns namespace) offhours(args ...string) {
	ns.t.Helper()
	ns.run("", filepath.Join(controlplane.Root(), "bin", "offhours"), append(args, "--namespace="+ns.name)...)
}

// nginx returns a Deployment whose Pods are ready once they serve.
func (ns namespace) nginx(name string, replicas int32) *appsv1.Deployment {
	deployment := controlplane.Deployment(ns.name, name, replicas, nil)
	deployment.Spec.ProgressDeadlineSeconds = nil
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Image = nginxImage
	container.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(80)}},
		PeriodSeconds: 3, TimeoutSeconds: 5,
	}
	return deployment
}

// start creates Deployments, and waits until their Pods are ready.
func (ns namespace) start(deployments ...*appsv1.Deployment) {
	ns.t.Helper()
	for _, deployment := range deployments {
		must(ns.t, ns.client.Create(ns.t.Context(), deployment))
	}
	ns.kubectl("rollout", "status", "deployments", timeout)
}

func (ns namespace) waitForReadyPods(deployment string, want int) {
	ns.t.Helper()
	ns.kubectl("wait", "deployment/"+deployment, fmt.Sprintf("--for=jsonpath={.status.readyReplicas}=%d", want), timeout)
}

// sleep puts every workload to sleep, and waits until the kubelet has ended their Pods.
func (ns namespace) sleep() {
	ns.t.Helper()
	ns.offhours("sleep", "--all", "--for=1h", "--wait", timeout)
	ns.kubectl("wait", "pods", "--all", "--for=delete", timeout)
}
