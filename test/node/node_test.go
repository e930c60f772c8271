package node

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// Nothing runs in parallel, as the node may have one slow core.
func TestManifests(t *testing.T) {
	c := connect(t)
	c.apply("manifests/install.yaml")
	t.Cleanup(c.home().showIfFailed)
	c.home().kubectl("rollout", "status", "deployment/offhours", timeout)

	t.Run("nginx goes from 1 to 2 a minute later", func(t *testing.T) { testStart(c.in(t)) })
	t.Run("five apps sleep and wake, and the controller keeps its lease", func(t *testing.T) { testMorning(c.in(t)) })
	t.Run("a request wakes", func(t *testing.T) { testRequest(c.in(t)) })
}

func testStart(c cluster) {
	ns := c.newNamespace()
	ns.start(ns.nginx("nginx", 1))
	start := controlplane.NextMinute(10 * time.Second)
	ns.kubectl("annotate", "deployment/nginx", "offhours/start="+controlplane.Daily(start), "offhours/start-replicas=2")
	ns.waitForReadyPods("nginx", 2)

	created := strings.Fields(ns.kubectl("get", "pods", "--sort-by=.metadata.creationTimestamp", "--output=jsonpath={.items[*].metadata.creationTimestamp}"))
	due, overdue := start.UTC().Format(time.RFC3339), start.Add(time.Minute).UTC().Format(time.RFC3339)
	if len(created) != 2 || created[1] < due || created[1] >= overdue {
		c.t.Errorf("the Pods were created at %v, want a second one in the minute from %s", created, due)
	}
}

func testMorning(c cluster) {
	const apps = 5
	ns := c.newNamespace()
	checkController := c.watchController()
	defer checkController()
	var deployments []*appsv1.Deployment
	for i := range apps {
		deployments = append(deployments, busyAtStart(ns.nginx(fmt.Sprint("app-", i), 1)))
	}
	ns.start(deployments...)
	ns.sleep()
	ns.offhours("wake", "--all", "--wait", timeout)

	if ready := ns.kubectl("get", "pods", "--output=jsonpath={.items[*].status.containerStatuses[0].ready}"); strings.Count(ready, "true") != apps {
		c.t.Errorf("after wake --wait, the Pods' readiness is %q, want %d that are ready", ready, apps)
	}
}

// busyAtStart has each Pod request some CPU and take all that it can get for a while before it serves, as a JVM does.
func busyAtStart(deployment *appsv1.Deployment) *appsv1.Deployment {
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Command = []string{"sh", "-c", `timeout 20 sh -c 'while :; do :; done'; exec nginx -g 'daemon off;'`}
	container.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	return deployment
}

func testRequest(c cluster) {
	c.apply("manifests/waker.yaml")
	c.t.Cleanup(c.home().showIfFailed)
	c.home().kubectl("rollout", "status", "deployment/offhours-waker", timeout)
	ns := c.newNamespace()
	ns.start(ns.nginx("web", 1))
	ns.kubectl("expose", "deployment/web", "--port=80")
	ns.kubectl("annotate", "namespace", ns.name, "offhours/hours=on-demand", "offhours/wake-on=web", "offhours/grace=0")
	ns.kubectl("wait", "pods", "--all", "--for=delete", timeout)

	// The one request comes from a Pod, through kube-proxy, and is not retried. The guest has no DNS.
	address := ns.kubectl("get", "service/web", "--output=jsonpath={.spec.clusterIP}")
	ns.kubectl("run", "visitor", "--image="+nginxImage, "--restart=Never", "--command", "--", "wget", "-q", "-O-", "http://"+address)
	ns.kubectl("wait", "pod/visitor", "--for=jsonpath={.status.containerStatuses[0].state.terminated.reason}", timeout)
	if answer := ns.kubectl("logs", "visitor"); !strings.Contains(answer, "Welcome to nginx") {
		c.t.Fatalf("the visitor got %q, want nginx's page", answer)
	}
	ns.waitForReadyPods("web", 1)
}

func TestHelmUninstallWakes(t *testing.T) {
	c := connect(t)
	release, ns := c.newNamespace(), c.newNamespace()
	t.Cleanup(func() {
		release.helm("uninstall", "offhours", "--ignore-not-found", "--no-hooks")
		c.kubectl("delete", "--ignore-not-found", "clusterrole/offhours-restore", "clusterrolebinding/offhours-restore")
	})
	t.Cleanup(release.showIfFailed)
	colon := strings.LastIndex(*image, ":")
	if colon <= strings.LastIndex(*image, "/") {
		t.Fatalf("-image %s has no tag", *image)
	}
	release.helm("install", "offhours", "manifests/chart", "--wait", "--set-string=image.repository="+(*image)[:colon]+",image.tag="+(*image)[colon+1:])
	ns.start(ns.nginx("web", 2))
	ns.sleep()

	release.helm("uninstall", "offhours")
	ns.waitForReadyPods("web", 2)
	if labels := ns.kubectl("get", "deployment/web", "--output=jsonpath={.metadata.labels}"); labels != "" {
		t.Errorf("web keeps the labels %s", labels)
	}
	const parts = "deployments,jobs,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings"
	if left := release.kubectl("get", parts, "--selector=app.kubernetes.io/name=offhours", "--output=name"); left != "" {
		t.Errorf("helm uninstall left:\n%s", left)
	}
}
