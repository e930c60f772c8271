package signals

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/settings"
	"github.com/kube-offhours/offhours/internal/prom"
)

// result is what one query says of all namespaces. Only a value of 0 or less says that one is idle: no value does not.
type result struct {
	inUse, idle, notANumber map[string]bool
	// inUseByTraefik has each beginning of the name of a Traefik service in use, as any of them may be its namespace.
	inUseByTraefik map[string]bool
	// ofOthers is the Silence of the namespaces that the query does not name. A 0 without labels says that they are idle.
	ofOthers decide.Silence
	// isPartial means that no namespace is known to be idle.
	isPartial bool
}

func resultOf(answer prom.Answer, err error) result {
	if err != nil {
		return result{ofOthers: silenceOf(err)}
	}
	samples, isVector := answer.Value.(model.Vector)
	if !isVector {
		return result{ofOthers: decide.NoNamespaceLabel}
	}
	r := result{
		inUse: map[string]bool{}, idle: map[string]bool{}, notANumber: map[string]bool{}, inUseByTraefik: map[string]bool{},
		ofOthers: decide.NoData, isPartial: len(answer.Warnings) > 0,
	}
	for _, sample := range samples {
		r.add(sample)
	}
	return r
}

func silenceOf(err error) decide.Silence {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return decide.TimedOut
	case errors.Is(err, prom.ErrUnreachable):
		return decide.Unreachable
	case errors.Is(err, prom.ErrLogin):
		return decide.LoginFailed
	default:
		return decide.QueryFailed
	}
}

func (r *result) add(sample *model.Sample) {
	namespace, service := string(sample.Metric["namespace"]), string(sample.Metric[settings.TraefikServiceLabel])
	isNumber := sample.Histogram == nil && !math.IsNaN(float64(sample.Value))
	switch {
	case namespace != "" && !isNumber:
		r.notANumber[namespace] = true
	case namespace != "" && sample.Value > 0:
		r.inUse[namespace] = true
	case namespace != "":
		r.idle[namespace] = true
	case service != "" && sample.Value > 0:
		r.addTraefikService(service)
	case len(sample.Metric) > 0, !isNumber, sample.Value > 0:
		// It may be about any namespace.
		r.ofOthers = decide.NoNamespaceLabel
	case r.ofOthers == decide.NoData:
		r.ofOthers = decide.Answered
	}
}

func (r *result) addTraefikService(name string) {
	if strings.HasSuffix(name, "@kubernetesgateway") {
		// Newer versions begin the name with the kind of the route.
		name = strings.TrimPrefix(strings.TrimPrefix(name, "httproute-"), "grpcroute-")
	}
	for i, letter := range name {
		if letter == '-' {
			r.inUseByTraefik[name[:i]] = true
		}
	}
}

// asTraefikSpells returns a namespace with one dash for each run of them.
func asTraefikSpells(namespace string) string {
	return strings.Join(strings.FieldsFunc(namespace, func(letter rune) bool { return letter == '-' }), "-")
}

// of returns what the result says of a namespace.
func (r result) of(namespace string) (isInUse bool, _ decide.Silence) {
	switch {
	case r.inUse[namespace], r.inUseByTraefik[asTraefikSpells(namespace)]:
		return true, decide.Answered
	case r.isPartial:
		return false, decide.PartialData
	case r.notANumber[namespace]:
		return false, decide.NoData
	case r.idle[namespace]:
		return false, decide.Answered
	default:
		return false, r.ofOthers
	}
}
