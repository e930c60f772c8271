package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-offhours/offhours/internal/engine/settings"
	"github.com/kube-offhours/offhours/test/controlplane"
)

func TestReadyMadeSignals(t *testing.T) {
	t.Parallel()
	parsed, err := settings.Options{PrometheusURL: "http://prometheus"}.Parse()
	must(t, err)
	tests := repositoryFile(t, "test/e2e/testdata/signals_test.yaml")
	for name, query := range parsed.Signals {
		placeholder := "SIGNAL(" + name + ")"
		if !strings.Contains(tests, placeholder) {
			t.Errorf("the signal %s has no test", name)
		}
		// promtool cannot expect NaN, so that becomes -1.
		query = fmt.Sprintf("sum %[1]s >= 0 or -group %[1]s", "by (namespace, traefik_service) ("+query+")")
		tests = strings.ReplaceAll(tests, placeholder, strconv.Quote(query))
	}
	file := filepath.Join(t.TempDir(), "tests.yaml")
	must(t, os.WriteFile(file, []byte(tests), 0o600))
	_, err = inRepository(t, "promtool", "test", "rules", file)
	must(t, err)
}

// An ExternalName leads Traefik to the test's own server, as no endpoint may be on loopback.
const ingressToLocalhost = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: ExternalName, externalName: localhost, ports: [{name: http, port: %s}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]}}]}
`

// The password is hunter2, as bcrypt.
const prometheusLogin = `basic_auth_users: {offhours: "$2b$04$3xlVZgeTKPCeTnTRAA6MTeZCIkx6Nl5elgzn0yG/KDveMnUJwpoPy"}`

func TestASignalFromTheRealTraefikAndPrometheus(t *testing.T) {
	t.Parallel()
	need(t, "traefik")
	need(t, "prometheus")
	c := sharedCluster(t)
	visited, idle := c.newNamespace(), c.newNamespace()
	entryPoint, metrics := freeAddress(t), freeAddress(t)
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, appSays) }))
	defer app.Close()
	_, port, _ := net.SplitHostPort(app.Listener.Addr().String())
	visited.apply(fmt.Sprintf(ingressToLocalhost, port))
	traefik := c.Command(t.Context(), "traefik", "--entrypoints.web.address="+entryPoint, "--entrypoints.metrics.address="+metrics,
		"--metrics.prometheus.entrypoint=metrics", "--providers.kubernetesingress.namespaces="+visited.name,
		"--providers.kubernetesingress.allowexternalnameservices", "--global.checknewversion=false", "--global.sendanonymoususage=false")
	must(t, traefik.Start())
	t.Cleanup(func() { _ = traefik.Wait() })
	prometheus := c.startPrometheus(metrics)

	// The commands read the controller's settings in its ConfigMap.
	variables := map[string]string{"OFFHOURS_PROMETHEUS_URL": prometheus, "OFFHOURS_DEFAULT_AWAKE_WHILE": "traefik"}
	visited.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "offhours"}, Data: variables})
	ctl := c.startController("--namespaces="+visited.name+","+idle.name, "--prometheus-url="+prometheus, "--default-awake-while=traefik")
	awakeForNow := annotations{"offhours/hours": "on-demand", "offhours/awake-until": instant(in(time.Hour))}
	web, unused, unheard := visited.createPaused("web", 2, awakeForNow), idle.createPaused("unused", 2, awakeForNow), idle.createPaused("unheard", 2, awakeForNow)
	endWake := func(o *object) { o.annotate(annotations{"offhours/awake-until": instant(in(2 * time.Second))}) }

	eventually(t, func() error {
		if got := fetch(t.Context(), "http://"+entryPoint); got != "200 "+appSays {
			return fmt.Errorf("Traefik answers %q", got)
		}
		return nil
	})
	waitForSeries(t, prometheus, "traefik_service_requests_total")
	web.staysAt(2, awake, func() {
		endWake(web)
		endWake(unused)
		unused.waitFor(0, asleep)
		web.waitForEvent("InUse", "traefik", "offhours/awake-while")
	})
	visited.administrator().sees("status web --controller-namespace="+visited.name, "signal traefik", "offhours/awake-while", "!hunter2")

	// The last scrapes showed no request for the idle namespace, but nothing is known of the time since.
	ctl.stop()
	must(t, traefik.Process.Kill())
	waitForSeries(t, prometheus, "up == 0")
	ctl.start()
	ctl.leaves(web, 2, awake)
	endWake(unheard)
	unheard.waitFor(2, held)
	unheard.waitForEvent("SignalFailed", "The signal traefik has no answer", "no current value of it for "+idle.name)
	if ctl.metrics().Sum("offhours_signal_failures_total", labels.Set{"signal": "traefik"}) == 0 {
		t.Error("no failure is counted")
	}

	visited.administrator().sees("sleep web --for=1h --controller-namespace=" + visited.name)
	web.waitFor(0, asleep)
	if strings.Contains(ctl.Logs(), "hunter2") {
		t.Error("the log has the password")
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := controlplane.FreeAddress()
	must(t, err)
	return address
}

// startPrometheus runs one that scrapes a target each second, and returns its URL with a login.
func (c *cluster) startPrometheus(target string) string {
	c.t.Helper()
	dir, address := c.t.TempDir(), freeAddress(c.t)
	config := fmt.Sprintf(`scrape_configs: [{job_name: target, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]`, target)
	must(c.t, os.WriteFile(dir+"/config.yaml", []byte(config), 0o600))
	must(c.t, os.WriteFile(dir+"/web.yaml", []byte(prometheusLogin), 0o600))
	c.background("prometheus", "--config.file="+dir+"/config.yaml", "--web.config.file="+dir+"/web.yaml",
		"--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)
	return "http://offhours:hunter2@" + address
}

// waitForSeries waits until a query has a result.
func waitForSeries(t *testing.T, prometheus, query string) {
	t.Helper()
	eventually(t, func() error {
		if got := fetch(t.Context(), prometheus+"/api/v1/query?query="+url.QueryEscape(query)); !strings.Contains(got, `"value"`) {
			return fmt.Errorf("for %s, Prometheus answers %q", query, got)
		}
		return nil
	})
}
