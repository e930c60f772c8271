package signals

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/prom"
)

func sample(label model.LabelName, name model.LabelValue, value float64) *model.Sample {
	return &model.Sample{Metric: model.Metric{label: name}, Value: model.SampleValue(value)}
}

func vector(samples ...*model.Sample) prom.Answer { return prom.Answer{Value: model.Vector(samples)} }

func TestWhatAResultSaysOfANamespace(t *testing.T) {
	const dev = "shop--dev"
	zero, one := &model.Sample{}, &model.Sample{Value: 1}
	partial := func(s *model.Sample) prom.Answer {
		return prom.Answer{Value: model.Vector{s}, Warnings: []string{"a store is down"}}
	}
	for name, c := range map[string]struct {
		answer  prom.Answer
		err     error
		isInUse bool
		silence decide.Silence
	}{
		"above 0":                     {answer: vector(sample("namespace", dev, 0.01)), isInUse: true},
		"0":                           {answer: vector(sample("namespace", dev, 0), sample("namespace", "other", 1))},
		"any of its series":           {answer: vector(sample("namespace", dev, 1), sample("namespace", dev, 0), zero), isInUse: true},
		"an empty result":             {answer: vector(), silence: decide.NoData},
		"only others":                 {answer: vector(sample("namespace", "other", 0)), silence: decide.NoData},
		"a 0 for the rest":            {answer: vector(sample("namespace", "other", 1), zero)},
		"not a number":                {answer: vector(sample("namespace", dev, math.NaN()), zero), silence: decide.NoData},
		"a total":                     {answer: vector(one), silence: decide.NoNamespaceLabel},
		"another label":               {answer: vector(sample("exported_namespace", dev, 1), zero), silence: decide.NoNamespaceLabel},
		"a scalar":                    {answer: prom.Answer{Value: &model.Scalar{}}, silence: decide.NoNamespaceLabel},
		"a partial 0":                 {answer: partial(sample("namespace", dev, 0)), silence: decide.PartialData},
		"a partial 1":                 {answer: partial(sample("namespace", dev, 1)), isInUse: true},
		"its Traefik service":         {answer: vector(sample("traefik_service", "shop-dev-web-80@kubernetes", 1), zero), isInUse: true},
		"its route in Traefik":        {answer: vector(sample("traefik_service", "httproute-shop-dev-web-gw-0@kubernetesgateway", 1), zero), isInUse: true},
		"a service that begins alike": {answer: vector(sample("traefik_service", "shop-dev2-web-80@kubernetes", 1), zero)},
		"no connection":               {err: prom.ErrUnreachable, silence: decide.Unreachable},
		"no login":                    {err: prom.ErrLogin, silence: decide.LoginFailed},
		"no time":                     {err: context.DeadlineExceeded, silence: decide.TimedOut},
		"a bad query":                 {err: errors.New("parse error"), silence: decide.QueryFailed},
	} {
		if isInUse, silence := resultOf(c.answer, c.err).of(dev); isInUse != c.isInUse || silence != c.silence {
			t.Errorf("%s: got %t and %q, want %t and %q", name, isInUse, silence, c.isInUse, c.silence)
		}
	}
}
