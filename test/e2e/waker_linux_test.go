package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
	"github.com/kube-offhours/offhours/test/standin"
)

const ingress = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {defaultBackend: {service: {name: web, port: {name: http}}}}
`

const entryPoint = "127.0.0.1:8000"

// The test runs itself again in a network namespace of its own, so that kube-proxy's rules touch nothing else.
func TestRealKubeProxyAndTraefik(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"unshare", "ip", "nft", "kube-proxy", "traefik"} {
		need(t, program)
	}
	if os.Getenv(builtBinary) == "" {
		cmd := exec.CommandContext(t.Context(), "unshare", "--user", "--map-root-user", "--net", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		cmd.Env = append(os.Environ(), builtBinary+"="+binary(t))
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
			t.Fatalf("%v:\n%s", err, out)
		}
		return
	}
	if out, err := exec.CommandContext(t.Context(), "ip", "route", "show", "table", "all").Output(); err != nil || len(out) > 0 {
		t.Fatalf("this is no new network namespace, as it has routes: %s%v", out, err)
	}
	for _, args := range []string{"link set lo up", "address add 192.0.2.1/24 dev lo", "route add default dev lo src 192.0.2.1"} {
		_, err := controlplane.Output(exec.CommandContext(t.Context(), "ip", strings.Fields(args)...))
		must(t, err)
	}

	c := newNodeCluster(t, binary(t))
	must(t, c.node.InstallWaker(t.Context()))
	c.background("kube-proxy", "--kubeconfig="+c.Kubeconfig, "--proxy-mode=nftables", "--hostname-override="+standin.NodeName,
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0", "--oom-score-adj=0")
	c.background("traefik", "--entrypoints.web.address="+entryPoint, "--providers.kubernetesingress", "--providers.providersthrottleduration=200ms",
		"--global.checknewversion=false", "--global.sendanonymoususage=false")
	c.run("", "kubectl", "scale", "deployment/offhours-waker", "--replicas=2", "--namespace", controlplane.Installed)
	var parts sync.WaitGroup
	parts.Go(func() { t.Run("no request is lost", c.loseNoRequest) })
	t.Run("steady use", c.keepAwakeUnderBrowsers)
	parts.Wait()
	t.Run("a rollout of the waker", c.rollOutUnderKeptConnections)
}

func (c *nodeCluster) loseNoRequest(t *testing.T) {
	s := c.newSite(t, time.Second)
	s.apply(ingress)
	clusterIP := "http://" + s.kubectl("get", "service/web", "--output=jsonpath={.spec.clusterIP}")

	for _, url := range []string{clusterIP, "http://" + entryPoint} {
		eventually(t, func() error {
			if got := fetch(t.Context(), url); got != "200 "+appSays {
				return fmt.Errorf("awake, %s answers %q", url, got)
			}
			return nil
		})
		// Health checks are answered by the app or by the waker, and keep nothing awake.
		stop := keepAsking(t, url, "User-Agent", "kube-probe/1.34")
		s.annotate(onDemand(annotations{"offhours/wake-for": "6s"}))
		s.web.waitFor(0, asleep)
		s.waitForNoPods()
		eventually(t, func() error {
			if got := fetch(t.Context(), url, "Accept", "text/html"); !strings.Contains(got, s.name+" is asleep") {
				return fmt.Errorf("asleep, %s shows a browser %q", url, got)
			}
			return nil
		})
		if got := fetch(t.Context(), url); got != "200 "+appSays {
			t.Errorf("asleep, %s answers %q", url, got)
		}

		// It sleeps again when the use has ended. A wake without a request must lose none either.
		s.web.waitFor(0, asleep)
		s.annotate(annotations{"offhours/hours": ""})
		s.waitForNoSlices(client.InNamespace(s.name))
		if answers := stop(); len(answers) != 2 || answers["200 "] == 0 || answers["200 "+appSays] == 0 {
			t.Errorf("across the sleep and the wake, %s answers %v", url, answers)
		}
	}
}

// background runs a program as the administrator until the test ends.
func (c *cluster) background(program string, args ...string) {
	var out strings.Builder
	cmd := c.Command(c.t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		if _ = cmd.Wait(); c.t.Failed() {
			c.t.Logf("the log of %s:\n%s", program, &out)
		}
	})
}
