// Package signals asks Prometheus whether namespaces are in use, for the workloads that are about to sleep.
package signals

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/prom"
)

// Options is what an Asker needs.
type Options struct {
	// Queries has the PromQL of each signal.
	Queries map[string]string
	Query   func(ctx context.Context, query string) (prom.Answer, error)
	// Changed is told of the workloads that have a new Reading.
	Changed func([]decide.Ref)
	Clock   clock.Clock
	Log     logr.Logger
}

// Asker sends one query for a signal, however many workloads wait for it, and none while none does. No reconcile waits for
// it. The nil Asker is that of a controller without Prometheus.
type Asker struct {
	options  Options
	failures *prometheus.CounterVec

	// lock guards the fields of the signals. The map itself never changes.
	lock    sync.Mutex
	signals map[string]*signal
}

type signal struct {
	name, query string
	waiting     map[decide.Ref]bool
	// isWanted tells the signal's goroutine that a workload has begun to wait.
	isWanted chan struct{}
	// answeredAt is zero if there is no latest result.
	answeredAt time.Time
	latest     result
}

// New returns an Asker, which asks nothing before it is started.
func New(options Options) *Asker {
	a := &Asker{options: options, signals: map[string]*signal{}, failures: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "offhours_signal_failures_total", Help: "Queries that left a workload which was about to sleep without an answer.",
	}, []string{"signal"})}
	for name, query := range options.Queries {
		a.signals[name] = &signal{name: name, query: query, waiting: map[decide.Ref]bool{}, isWanted: make(chan struct{}, 1)}
		a.failures.WithLabelValues(name) // A series has to begin at 0 for increase() to see the first failure.
	}
	return a
}

// Start asks, and serves the metric, while this process leads.
func (a *Asker) Start(ctx context.Context) error {
	if err := crmetrics.Registry.Register(a.failures); err != nil {
		return fmt.Errorf("registering the metrics: %w", err)
	}
	defer crmetrics.Registry.Unregister(a.failures)
	var all sync.WaitGroup
	for _, s := range a.signals {
		all.Go(func() { a.follow(ctx, s) })
	}
	all.Wait()
	return nil
}

// Set replaces the signals that a workload waits for.
func (a *Asker) Set(ref decide.Ref, names []string) {
	if a != nil && a.set(ref, names) {
		a.options.Changed([]decide.Ref{ref})
	}
}

func (a *Asker) set(ref decide.Ref, names []string) (hasNewReading bool) {
	a.lock.Lock()
	defer a.lock.Unlock()
	for _, s := range a.signals {
		switch {
		case !slices.Contains(names, s.name):
			delete(s.waiting, ref)
		case !s.waiting[ref]:
			s.waiting[ref], hasNewReading = true, hasNewReading || !s.answeredAt.IsZero()
			select {
			case s.isWanted <- struct{}{}:
			default:
			}
		}
	}
	return hasNewReading
}

// Signals returns the latest Reading of those of the named signals that a workload waits for.
func (a *Asker) Signals(ref decide.Ref, names []string) decide.Signals {
	if a == nil || len(names) == 0 {
		return decide.Signals{}
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	known := decide.Signals{CanBeAsked: true}
	for _, name := range names {
		if s := a.signals[name]; s != nil && s.waiting[ref] && !s.answeredAt.IsZero() {
			isInUse, silence := s.latest.of(ref.Namespace)
			known.Readings = append(known.Readings, decide.Reading{Signal: name, At: s.answeredAt, IsInUse: isInUse, Silence: silence})
		}
	}
	return known
}

// follow asks for one signal at intervals, whenever a workload waits for it.
func (a *Asker) follow(ctx context.Context, s *signal) {
	for {
		var pause <-chan time.Time
		isWanted := s.isWanted
		if a.keepIfWanted(s) {
			a.ask(ctx, s)
			pause, isWanted = a.options.Clock.After(decide.SignalInterval), nil
		}
		select {
		case <-ctx.Done():
			return
		case <-pause:
		case <-isWanted:
		}
	}
}

// keepIfWanted drops the latest result of a signal for which no workload waits, so that the next one gets a new result.
func (a *Asker) keepIfWanted(s *signal) bool {
	a.lock.Lock()
	defer a.lock.Unlock()
	if len(s.waiting) == 0 {
		s.answeredAt, s.latest = time.Time{}, result{}
	}
	return len(s.waiting) > 0
}

func (a *Asker) ask(ctx context.Context, s *signal) {
	limited, cancel := context.WithTimeout(ctx, decide.SignalTimeout)
	defer cancel()
	answer, err := a.options.Query(limited, s.query)
	if ctx.Err() != nil {
		return // A shutdown is no failure of Prometheus's.
	}
	latest := resultOf(answer, err)

	a.lock.Lock()
	s.answeredAt, s.latest = a.options.Clock.Now(), latest
	waiting := slices.Collect(maps.Keys(s.waiting))
	a.lock.Unlock()

	if len(answer.Warnings) > 0 {
		err = errors.New(strings.Join(answer.Warnings, "; "))
	}
	for _, ref := range waiting {
		if _, silence := latest.of(ref.Namespace); silence != decide.Answered {
			a.failures.WithLabelValues(s.name).Inc()
			a.options.Log.Error(err, "A signal has no answer", "signal", s.name, "cause", string(silence), "namespace", ref.Namespace)
			break
		}
	}
	a.options.Changed(waiting)
}
