package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/engine/policy"
)

// readSignals fills in the PrometheusURL and the Signals.
func (s *Settings) readSignals(o Options) error {
	own, err := parseSignals(o.Signals)
	if o.PrometheusURL == "" {
		if len(own) > 0 || o.PrometheusLoginDir != "" {
			err = errors.Join(err, errors.New("--signals and --prometheus-login-dir need --prometheus-url, such as "+examplePrometheus))
		}
		return err
	}
	s.Signals = readyMadeSignals()
	maps.Copy(s.Signals, own)
	var urlErr error
	s.PrometheusURL, urlErr = parsePrometheusURL(o.PrometheusURL)
	return errors.Join(err, urlErr)
}

const examplePrometheus = "http://prometheus-operated.monitoring:9090"

// parsePrometheusURL never repeats the text in an error, as it may hold a password.
func parsePrometheusURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return nil, errors.New("--prometheus-url is not an http or https URL such as " + examplePrometheus)
	case strings.Contains(address.Path+address.RawQuery+address.Fragment, "@"):
		// A password with a /, ? or # has ended the host early, and a part of the login would be taken for the host.
		return nil, errors.New("--prometheus-url has an @ after its host; put the login into --prometheus-login-dir")
	default:
		return address, nil
	}
}

func parseSignals(text string) (map[string]string, error) {
	var queries map[string]string
	if err := yaml.UnmarshalStrict([]byte(text), &queries); errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil, errors.New("--signals is not a YAML map from names to queries; write lines such as `builds: sum by (namespace) (builds_running)`")
	} else if err != nil {
		return nil, fmt.Errorf("--signals: %w", err)
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		if !policy.IsSignalName(name) {
			errs = append(errs, fmt.Errorf("--signals: %s cannot be a name; use up to %d lower-case letters, digits and dashes, other than none",
				usertext.Quote(name), policy.LongestSignalName))
		} else if strings.TrimSpace(queries[name]) == "" {
			errs = append(errs, fmt.Errorf("--signals: %s has no query", name))
		}
	}
	return queries, errors.Join(errs...)
}
