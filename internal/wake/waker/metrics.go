package waker

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// outcome is what became of a request, or of a connection that is not HTTP/1.
type outcome string

const (
	forwarded   outcome = "forwarded"
	held        outcome = "held"
	shownPage   outcome = "page"
	healthy     outcome = "health_check"
	ignored     outcome = "ignored"
	putToSleep  outcome = "asleep_until"
	timedOut    outcome = "timed_out"
	unreachable outcome = "unreachable"
	abandoned   outcome = "abandoned"
	overloaded  outcome = "over_limit"
)

// Metrics counts the waker's requests, and how long they wait.
type Metrics struct {
	requests *prometheus.CounterVec
	holding  prometheus.Gauge
	wait     prometheus.Histogram
}

func newMetrics() *Metrics {
	m := &Metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "offhours_waker_requests_total", Help: "Requests and connections, by what became of them.",
		}, []string{"outcome"}),
		holding: prometheus.NewGauge(prometheus.GaugeOpts{Name: "offhours_waker_held_requests", Help: "Requests that are waiting for a Pod."}),
		wait: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "offhours_waker_wait_seconds", Help: "Time for which a held request waited until it reached a Pod.",
			Buckets: []float64{0.5, 1, 2.5, 5, 10, 20, 30, 60, 120},
		}),
	}
	// A counter that first appears at 1 shows no increase.
	for _, o := range []outcome{forwarded, held, shownPage, healthy, ignored, putToSleep, timedOut, unreachable, abandoned, overloaded} {
		m.requests.WithLabelValues(string(o))
	}
	return m
}

// Collectors returns them all, to be registered.
func (m *Metrics) Collectors() []prometheus.Collector {
	return []prometheus.Collector{m.requests, m.holding, m.wait}
}

func (m *Metrics) count(o outcome) { m.requests.WithLabelValues(string(o)).Inc() }

func (m *Metrics) connected(wasHeld bool, waited time.Duration) {
	if !wasHeld {
		m.count(forwarded)
		return
	}
	m.count(held)
	m.wait.Observe(waited.Seconds())
}
