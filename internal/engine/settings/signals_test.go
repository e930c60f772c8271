package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kube-offhours/offhours/internal/engine/policy"
)

const somePrometheus = "http://prometheus:9090"

func TestInvalidSignalSettings(t *testing.T) {
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Signals: "builds: up"}, "need --prometheus-url"},
		{Options{PrometheusLoginDir: "/login"}, "need --prometheus-url"},
		{Options{PrometheusURL: "prometheus:9090"}, "not an http or https URL"},
		{Options{PrometheusURL: "http://me:hunter2%@prometheus"}, "not an http or https URL"},
		{Options{PrometheusURL: "http://me:12/hunter2@prometheus"}, "has an @ after its host"},
		{Options{PrometheusURL: somePrometheus, Signals: "sum(up)"}, "not a YAML map"},
		{Options{PrometheusURL: somePrometheus, Signals: "builds: {query: up}"}, "not a YAML map"},
		{Options{PrometheusURL: somePrometheus, Signals: "a: up\na: up"}, "already set"},
		{Options{PrometheusURL: somePrometheus, Signals: "My_Builds: up"}, `"My_Builds" cannot be a name`},
		{Options{PrometheusURL: somePrometheus, Signals: "none: up"}, `"none" cannot be a name`},
		{Options{PrometheusURL: somePrometheus, Signals: "builds:"}, "builds has no query"},
		{Options{PrometheusURL: somePrometheus, Defaults: map[string]string{"offhours/awake-while": "builds"}}, "--default-awake-while"},
	} {
		if _, err := c.options.Parse(); !strings.Contains(fmt.Sprint(err), c.want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%+v: got %v, want %q and no password", c.options, err, c.want)
		}
	}
}

func TestAnOwnSignalReplacesAReadyMadeOne(t *testing.T) {
	s, err := Options{PrometheusURL: somePrometheus, Signals: `traefik: up{job="traefik"}`}.Parse()
	if err != nil || s.Signals["traefik"] != `up{job="traefik"}` || s.Signals["istio"] == "" {
		t.Errorf("got %v and %v", s.Signals, err)
	}
}

func TestWhatAwakeWhileMayName(t *testing.T) {
	withBuilds, err := Options{PrometheusURL: somePrometheus, Signals: "builds: up"}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	withoutPrometheus, _ := Options{}.Parse()
	for _, c := range []struct {
		settings    Settings
		value, want string
	}{
		{withBuilds, "Traefik, builds builds", "[builds traefik] []"},
		{withBuilds, "none", "[] []"},
		{withBuilds, "build", "did you mean builds?"},
		{withBuilds, "queue", "write one of builds, ingress-nginx, istio, traefik, or have it added"},
		{withBuilds, "sum(up)", "takes only names"},
		{withBuilds, "http://prometheus", "takes only names"},
		{withoutPrometheus, "traefik", "the controller has no --prometheus-url"},
		{withoutPrometheus, "none", "[] []"},
		{None(), "queue", "[queue] []"},
	} {
		annotations := policy.Annotations{policy.Hours: "08:00-20:00", policy.AwakeWhile: c.value}
		p := policy.NewResolver(c.settings.Config.Defaults).Resolve(policy.Subject{KindNames: []string{"deployment"}}, policy.Namespace{Annotations: annotations})
		if got := fmt.Sprint(p.AwakeWhile, p.Faults); !strings.Contains(got, c.want) || p.HasHours() != (len(p.Faults) == 0) {
			t.Errorf("%q: got %s and hours=%t, want %s", c.value, got, p.HasHours(), c.want)
		}
	}
}
