package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type results struct {
	options
	env        []string
	memberSize int
	rounds     []*round
	requests   requests
}

// lateness has one duration for each workload, in rising order.
type lateness []time.Duration

// quantile returns the seconds by which that share of the workloads was done.
func (l lateness) quantile(share float64) float64 {
	if len(l) == 0 {
		return math.NaN()
	}
	return l[max(0, int(math.Ceil(share*float64(len(l))))-1)].Seconds()
}

var (
	transitionNames = map[transition]string{sleep: "sleep", wake: "wake"}
	stepNames       = [stepCount]string{scaled: "scaled", released: "ownership released", announced: "Event written"}
)

// A figure is a line of the results. It is read once from each pair, or from each round.
type figure[Sample any] struct {
	name   string
	digits int
	of     func(Sample) float64
}

func (r *results) pairFigures() []figure[*pair] {
	size := float64(r.size)
	return []figure[*pair]{
		{"First scaled, s", 3, func(p *pair) float64 { return p.steps[scaled].quantile(0) }},
		{"Last scaled, s", 2, func(p *pair) float64 { return p.steps[scaled].quantile(1) }},
		{"Last scaled by the bare loop, s", 2, func(p *pair) float64 { return p.bare.quantile(1) }},
		{"Last scaled ÷ bare loop", 2, func(p *pair) float64 { return p.steps[scaled].quantile(1) / p.bare.quantile(1) }},
		{"Last ownership released, s", 1, func(p *pair) float64 { return p.steps[released].quantile(1) }},
		{"Last Event written, s", 1, func(p *pair) float64 { return p.steps[announced].quantile(1) }},
		{"One wake by hand meanwhile, s", 2, func(p *pair) float64 { return p.byHand.Seconds() }},
		{"CPU of the controller, s", 2, func(p *pair) float64 { return p.cost.controller }},
		{"CPU of the API server, s", 1, func(p *pair) float64 { return p.cost.apiServer }},
		{"CPU of etcd, s", 1, func(p *pair) float64 { return p.cost.etcd }},
		{"CPU of the API server for the bare loop, s", 1, func(p *pair) float64 { return p.bareCost.apiServer }},
		{"CPU of etcd for the bare loop, s", 1, func(p *pair) float64 { return p.bareCost.etcd }},
		{"Allocations for a workload", 0, func(p *pair) float64 { return p.cost.allocations / size }},
		{"KiB allocated for a workload", 0, func(p *pair) float64 { return p.cost.allocatedBytes / 1024 / size }},
	}
}

func (r *results) roundFigures() []figure[*round] {
	idle := func(n *round) time.Duration { return n.idleTo.at.Sub(n.idleFrom.at) }
	return []figure[*round]{
		{"From the start to ready, s", 1, func(n *round) float64 { return n.toReady.Seconds() }},
		{"From the start to every workload planned, s", 1, func(n *round) float64 { return n.toPlanned.Seconds() }},
		{"RSS idle, MiB", 0, func(n *round) float64 { return float64(n.idleTo.rss) }},
		{"RSS at the peak, MiB", 0, func(n *round) float64 { return float64(n.rested.peakRSS) }},
		{"RSS at the peak before the stop, MiB", 0, func(n *round) float64 { return float64(n.idleTo.peakRSS) }},
		{"RSS idle again after the night, MiB", 0, func(n *round) float64 { return float64(n.rested.rss) }},
		{"Of that, pages of the binary, MiB", 0, func(n *round) float64 { return float64(n.rested.binaryRSS) }},
		{"Idle CPU, millicores", 1, func(n *round) float64 {
			return 1000 * (n.idleTo.cpuSeconds - n.idleFrom.cpuSeconds) / idle(n).Seconds()
		}},
		{"Idle requests a minute, apart from the Lease", 1, func(n *round) float64 {
			work, _ := r.requests.between(n.idleFrom.at, n.idleTo.at)
			return float64(len(work)) / idle(n).Minutes()
		}},
	}
}

func printFigures[Sample any](out io.Writer, title string, figures []figure[Sample], samples []Sample) {
	fmt.Fprintf(out, "\nOf %d %s\tmedian\tleast\tmost\teach\n", len(samples), title)
	for _, f := range figures {
		var values []float64
		for _, sample := range samples {
			values = append(values, f.of(sample))
		}
		fmt.Fprintf(out, "%[2]s\t%.[1]*[3]f\t%.[1]*[4]f\t%.[1]*[5]f\t%.[1]*[6]f\n", f.digits, f.name, median(values), slices.Min(values), slices.Max(values), values)
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *results) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%d Deployments of %.1f KB, %d to a namespace; %d cores; controller manager: %t; features: %t\n",
		r.size, float64(r.memberSize)/1000, perNamespace, runtime.NumCPU(), r.controllerManager, r.features)
	fmt.Fprintln(table, strings.Join(slices.Concat(r.env, []string{"offhours run --leader-elect"}, r.controllerFlags), " "))

	var pairs []*pair
	for _, n := range r.rounds {
		pairs = append(pairs, n.of[sleep], n.of[wake])
	}
	printFigures(table, "transitions", r.pairFigures(), pairs)
	printFigures(table, "processes", r.roundFigures(), r.rounds)

	fmt.Fprintln(table, "\nRequests in the last round, apart from the Lease")
	last := r.rounds[len(r.rounds)-1]
	bounds := []time.Time{last.started, last.idleFrom.at, last.idleTo.at, last.of[wake].due, last.rested.at}
	for i, period := range []string{"start", "idle", "sleep", "wake"} {
		work, _ := r.requests.between(bounds[i], bounds[i+1])
		fmt.Fprintf(table, "%s\t%s\n", period, work)
	}
	return table.Flush()
}

// incomplete says what makes the figures unfit to quote.
func (r *results) incomplete() error {
	var problems []error
	for i, n := range r.rounds {
		for _, t := range transitions {
			for s, late := range n.of[t].steps {
				if len(late) != r.size {
					problems = append(problems, fmt.Errorf("%s %d: %s for only %d of %d", transitionNames[t], i+1, stepNames[s], len(late), r.size))
				}
			}
		}
		if n.of[sleep].ended.After(n.of[wake].due.Add(-time.Second)) {
			problems = append(problems, fmt.Errorf("sleep %d ran into the wake: raise -night", i+1))
		}
	}
	return errors.Join(problems...)
}
