package cli

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// keepsCheck is a manager that hands the test the check that it would serve.
type keepsCheck struct {
	manager.Manager
	served healthz.Checker
}

func (m *keepsCheck) AddReadyzCheck(_ string, check healthz.Checker) error {
	m.served = check
	return nil
}

func TestAFailingProbeLogsWhy(t *testing.T) {
	var log strings.Builder
	s := server{metricsAddress: "0", probeAddress: "0", logFormat: "text", logLevel: "info"}
	if err := s.startLogging(&log); err != nil {
		t.Fatal(err)
	}
	mgr, err := s.newManager(&rest.Config{}, manager.Options{})
	if err != nil {
		t.Fatal(err)
	}
	inner := &keepsCheck{Manager: mgr.(explainingManager).Manager}

	for want, result := range map[string]error{"": nil, `msg="Not ready" reason="it is leaving"`: errors.New("it is leaving")} {
		log.Reset()
		if err := (explainingManager{inner}).AddReadyzCheck("test", func(*http.Request) error { return result }); err != nil {
			t.Fatal(err)
		}
		got := inner.served(nil)
		if _, logged, _ := strings.Cut(strings.TrimSpace(log.String()), "level=INFO "); !errors.Is(got, result) || logged != want {
			t.Errorf("the probe gave %v and logged %q, want %v and %q", got, logged, result, want)
		}
	}
}
