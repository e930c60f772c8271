package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	costRounds      = 5
	costTakes       = time.Second
	busyConnections = 16
	keptConnections = 1000
	// The app answers bulkPath with bulkMebibytes.
	bulkPath      = "/bulk"
	bulkMebibytes = 256
)

// A pathCost is one round's figures for one way to an app.
type pathCost struct {
	// latency is the median on one connection, and perSecond the requests on busyConnections.
	latency                       time.Duration
	perSecond, mebibytesPerSecond float64
	// wakerCPU is for each of the requests in perSecond.
	wakerCPU time.Duration
}

// measureCost asks one app directly and through the waker in turns, because the machine's speed drifts.
func (b *wakerBench) measureCost(ctx context.Context) error {
	log.Print("asking an app directly and through the waker")
	s := b.sites[0]
	pods, wakers := s.proxy.Endpoints()
	if len(pods) != 1 || len(wakers) != 1 {
		return fmt.Errorf("an app that a request has woken has the Pods %v and the wakers %v", pods, wakers)
	}
	pid := b.node.Wakers()[0].PID()
	for range costRounds {
		direct, err := costOf(ctx, "http://"+pods[0], pid)
		through, throughErr := costOf(ctx, "http://"+wakers[0], pid)
		if err := errors.Join(err, throughErr); err != nil {
			return err
		}
		b.measured.direct, b.measured.through = append(b.measured.direct, direct), append(b.measured.through, through)
	}
	return b.keepConnections(ctx, "http://"+wakers[0], pid)
}

func costOf(ctx context.Context, url string, wakerPID int) (c pathCost, _ error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: busyConnections}}
	defer client.CloseIdleConnections()

	var latencies []time.Duration
	for began := time.Now(); time.Since(began) < costTakes; {
		sent := time.Now()
		if _, err := download(ctx, client, url); err != nil {
			return c, err
		}
		latencies = append(latencies, time.Since(sent))
	}
	c.latency = slices.Sorted(slices.Values(latencies))[len(latencies)/2]

	before, beforeErr := usageOf(wakerPID)
	var answered atomic.Int64
	var clients errgroup.Group
	for range busyConnections {
		clients.Go(func() (err error) {
			for ; err == nil && time.Since(before.at) < costTakes; answered.Add(1) {
				_, err = download(ctx, client, url)
			}
			return err
		})
	}
	busyErr := clients.Wait()
	after, afterErr := usageOf(wakerPID)
	c.perSecond = float64(answered.Load()) / after.at.Sub(before.at).Seconds()
	c.wakerCPU = time.Duration((after.cpuSeconds - before.cpuSeconds) / float64(answered.Load()) * float64(time.Second))

	began := time.Now()
	size, err := download(ctx, client, url+bulkPath)
	c.mebibytesPerSecond = float64(size>>20) / time.Since(began).Seconds()
	return c, errors.Join(beforeErr, busyErr, afterErr, err)
}

// keepConnections measures growth, because the node's waker is inside this larger program.
func (b *wakerBench) keepConnections(ctx context.Context, url string, wakerPID int) error {
	before, err := usageOf(wakerPID)
	if err != nil {
		return err
	}
	for range keptConnections {
		client := &http.Client{Transport: &http.Transport{}}
		defer client.CloseIdleConnections()
		if _, err := download(ctx, client, url); err != nil {
			return err
		}
	}
	after, err := usageOf(wakerPID)
	b.measured.keptRSS = after.rss - min(before.rss, after.rss)
	return err
}

// download returns the size of the answer.
func download(ctx context.Context, client *http.Client, url string) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("GET %s: %s", url, reply.Status)
	}
	return io.Copy(io.Discard, reply.Body)
}

func (r *wakerResults) printCost(table io.Writer) {
	fmt.Fprintf(table, "\nMedian of %d rounds, and the range\tDirect\tThrough the waker\n", len(r.through))
	for _, figure := range []struct {
		name string
		of   func(pathCost) float64
	}{
		{"A request on a kept connection, µs", func(c pathCost) float64 { return float64(c.latency.Microseconds()) }},
		{fmt.Sprintf("Requests a second on %d connections", busyConnections), func(c pathCost) float64 { return c.perSecond }},
		{"The waker's CPU for each of those, µs", func(c pathCost) float64 { return float64(c.wakerCPU.Microseconds()) }},
		{"One download, MiB/s", func(c pathCost) float64 { return c.mebibytesPerSecond }},
	} {
		fmt.Fprint(table, figure.name)
		for _, rounds := range [][]pathCost{r.direct, r.through} {
			var values []float64
			for _, round := range rounds {
				values = append(values, figure.of(round))
			}
			slices.Sort(values)
			fmt.Fprintf(table, "\t%.0f (%.0f–%.0f)", values[len(values)/2], values[0], values[len(values)-1])
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "Growth of the waker's RSS with %d idle connections, MiB\t\t%d\n", keptConnections, r.keptRSS)
}
