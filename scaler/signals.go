package scaler

import (
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/settings"
	"github.com/kube-offhours/offhours/internal/prom"
	"github.com/kube-offhours/offhours/internal/signals"
)

// addSignals gives the reconciler its asker, if there is a Prometheus.
func (r *reconciler) addSignals(mgr manager.Manager, s settings.Settings) error {
	if s.PrometheusURL == nil {
		return nil
	}
	client := prom.Client{URL: s.PrometheusURL, LoginDir: s.PrometheusLoginDir}
	if err := client.Check(); err != nil {
		// This is no reason not to start: wakes need no Prometheus, and the Secret may yet come.
		r.log.Error(err, "Signals will have no answer until the login in --prometheus-login-dir is mended")
	}
	r.asker = signals.New(signals.Options{Queries: s.Signals, Query: client.Query, Changed: r.signalsChanged, Clock: r.clock, Log: r.log})
	return mgr.Add(r.asker)
}

// signalsChanged queues workloads behind what people ask for, as a whole fleet may wait for one signal.
func (r *reconciler) signalsChanged(refs []decide.Ref) {
	r.survey.Forget(refs...)
	r.intake.add(byClock, refs...)
}

// signalsToAsk returns the signals that the workload waits for. current is the workload after the writes.
func (p *reconciliation) signalsToAsk(current decide.Input) []string {
	if !p.decision.AsksSignals || current.State.Phase == decide.Asleep {
		return nil
	}
	return p.gathered.Policy.AwakeWhile
}
