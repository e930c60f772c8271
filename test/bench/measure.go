package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// A bench is one run. Each of its stages adds to the results.
type bench struct {
	results
	plane      *controlplane.ControlPlane
	fleet      fleet
	binary     string
	controller *controlplane.Controller
	// pass is how long one write to every Deployment takes. The rest of the run is planned from it.
	pass time.Duration
}

func measure(ctx context.Context, opts options) (*results, error) {
	b := &bench{results: results{options: opts, of: map[transition]*transitionResults{sleep: {}, wake: {}}}}
	audited, err := runStages(ctx, opts.controllerManager, func(plane *controlplane.ControlPlane) []stage {
		b.plane, b.fleet = plane, fleet{plane.Client, opts.size, opts.controllerManager}
		return []stage{b.install, b.createFleet, b.runBareLoop, b.scheduleFleet, b.startController, b.runNight, b.stopController, b.runBareLoop}
	})
	b.requests = audited.by(controllerAccount)
	return &b.results, err
}

func (b *bench) install(ctx context.Context) (err error) {
	log.Print("building and installing offhours")
	if b.binary, err = controlplane.Build(ctx, b.plane.Dir); err != nil {
		return err
	}
	if err := b.plane.Install(ctx); err != nil {
		return err
	}
	if b.env, err = runtimeEnv(ctx, b.plane.Client, controlplane.Installed); err != nil {
		return err
	}
	b.controller, err = b.plane.NewController(ctx, controlplane.ControllerOptions{
		Binary: b.binary, Env: b.env, Flags: append([]string{"--leader-elect"}, b.controllerFlags...),
	})
	return err
}

func (b *bench) createFleet(ctx context.Context) (err error) {
	log.Printf("creating %d Deployments", b.size)
	if err := errors.Join(b.fleet.create(ctx), createBystanders(ctx, b.plane.Client), b.fleet.settle(ctx)); err != nil {
		return err
	}
	b.memberSize, err = b.fleet.memberSize(ctx)
	return err
}

// runBareLoop runs under the controller's ServiceAccount and the same observer, so that it meets the same API server.
// It runs before and after the controller, as a machine's speed drifts.
func (b *bench) runBareLoop(ctx context.Context) error {
	log.Print("running the bare loop")
	ctx, stopObserving := context.WithCancel(ctx)
	defer stopObserving()
	config, err := b.plane.ServiceAccount(ctx, controlplane.Installed, controlplane.Installed)
	if err != nil {
		return err
	}
	account, err := client.New(config, client.Options{Mapper: b.plane.Client.RESTMapper()})
	if err != nil {
		return err
	}
	observer, err := observe(ctx, b.plane.Client)
	if err != nil {
		return err
	}
	for _, t := range transitions {
		began := time.Now()
		if err := b.fleet.scale(ctx, account, t); err != nil {
			return err
		}
		if err := errors.Join(observer.waitFor(ctx, milestone{t, scaled}, b.size), b.fleet.settle(ctx)); err != nil {
			return err
		}
		b.of[t].bare = append(b.of[t].bare, observer.lateness(milestone{t, scaled}, began))
		b.pass = max(b.pass, time.Since(began))
	}
	return nil
}

func (b *bench) scheduleFleet(ctx context.Context) error {
	// Before the stop come one more pass, the controller's start, and its idling.
	stop := controlplane.NextMinute(b.pass*3/2 + 5*time.Second + b.idle)
	// A transition is three writes to a workload: its count, the release and the Event.
	night := cmp.Or(b.night, b.pass*7/2+5*time.Second)
	start := stop.Add(night + time.Minute - 1).Truncate(time.Minute)
	b.of[sleep].due, b.of[wake].due = stop, start
	log.Printf("scheduling the stop for %s and the start for %s", stop.Format(time.TimeOnly), start.Format(time.TimeOnly))
	return errors.Join(b.fleet.schedule(ctx, stop, start), b.fleet.settle(ctx))
}

func (b *bench) startController(ctx context.Context) error {
	log.Print("starting the controller")
	b.started = time.Now()
	if err := b.controller.Start(ctx); err != nil {
		return err
	}
	b.toReady = time.Since(b.started)
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Until(b.of[sleep].due), true, func(ctx context.Context) (bool, error) {
		metrics, err := b.controller.Metrics(ctx)
		in := func(state string) int { return int(metrics.Sum("offhours_workloads", labels.Set{"state": state})) }
		return in("awake") == b.size && in("asleep") == len(transitions), err
	})
	if err != nil {
		return fmt.Errorf("the controller did not take in the fleet before the stop: %w\n%s", err, b.controller.Tail(20))
	}
	b.toPlanned = time.Since(b.started)
	return nil
}

func (b *bench) stopController(context.Context) error {
	b.controller.Kill()
	return nil
}

// runNight watches the controller idle, put the fleet to sleep, and wake it.
func (b *bench) runNight(ctx context.Context) error {
	ctx, stopObserving := context.WithCancel(ctx)
	defer stopObserving()
	observer, err := observe(ctx, b.plane.Client)
	if err != nil {
		return err
	}
	// The first two seconds are left for the releases and Events of the bystanders.
	if b.idleFrom, err = b.usageAt(ctx, time.Now().Add(2*time.Second)); err != nil {
		return err
	}
	if b.idleTo, err = b.usageAt(ctx, b.of[sleep].due.Add(-time.Second)); err != nil {
		return err
	}
	if !b.idleTo.at.Before(b.of[sleep].due) {
		return errors.New("the controller was not idle before the stop: raise -idle")
	}

	for _, t := range transitions {
		if err := errors.Join(sleepUntil(ctx, b.of[t].due), observer.waitFor(ctx, milestone{t, scaled}, b.size/4)); err != nil {
			return err
		}
		if b.of[t].byHand, err = wakeByHand(ctx, b.plane.Client, bystander(t)); err != nil {
			return fmt.Errorf("wake one workload by hand: %w\n%s", err, b.controller.Tail(20))
		}
	}
	for s := range stepCount {
		if err := observer.waitFor(ctx, milestone{wake, s}, b.size); err != nil {
			return err
		}
		for _, t := range transitions {
			b.of[t].steps[s] = observer.lateness(milestone{t, s}, b.of[t].due)
		}
	}
	b.end, err = usageOf(b.controller.PID())
	return err
}

func (b *bench) usageAt(ctx context.Context, at time.Time) (usage, error) {
	if err := sleepUntil(ctx, at); err != nil {
		return usage{}, err
	}
	return usageOf(b.controller.PID())
}

func sleepUntil(ctx context.Context, at time.Time) error {
	select {
	case <-time.After(time.Until(at)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
