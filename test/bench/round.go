package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// restFor is how long after the last write of a wake the controller's memory is read again.
const restFor = 6 * time.Second

// A round is a night under a new controller process, and then the same under the bare loop. A machine's speed drifts, so
// each transition is compared only with the bare one of its round.
type round struct {
	of map[transition]*pair

	started                  time.Time
	toReady, toPlanned       time.Duration
	idleFrom, idleTo, rested usage
}

// A pair is one transition, made by the controller and by the bare loop.
type pair struct {
	due, ended     time.Time
	steps          [stepCount]lateness
	bare           lateness
	cost, bareCost cost
	byHand         time.Duration
}

func newRound(stop, start time.Time) *round {
	return &round{of: map[transition]*pair{sleep: {due: stop}, wake: {due: start}}}
}

func (b *bench) runRound(ctx context.Context, r *round) error {
	for _, part := range []func(context.Context, *round) error{b.startController, b.runNight, b.runBareLoop} {
		if err := part(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) startController(ctx context.Context, r *round) error {
	log.Print("starting the controller")
	if err := putBystandersToSleep(ctx, b.plane.Client); err != nil {
		return err
	}
	r.started = time.Now()
	if err := b.controller.Start(ctx); err != nil {
		return err
	}
	r.toReady = time.Since(r.started)
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Until(r.of[sleep].due), true, func(ctx context.Context) (bool, error) {
		metrics, err := b.controller.Metrics(ctx)
		in := func(state string) int { return int(metrics.Sum("offhours_workloads", labels.Set{"state": state})) }
		return in("awake") >= b.size && in("asleep") == len(transitions), err
	})
	if err != nil {
		return fmt.Errorf("the controller did not take in the fleet before the stop: %w\n%s", err, b.controller.Tail(20))
	}
	r.toPlanned = time.Since(r.started)
	return nil
}

// runNight watches the controller idle, put the fleet to sleep and wake it, and then stops it.
func (b *bench) runNight(ctx context.Context, r *round) error {
	ctx, stopObserving := context.WithCancel(ctx)
	defer stopObserving()
	observer, err := observe(ctx, b.plane.Client)
	if err != nil {
		return err
	}
	// The first two seconds are left for the releases and Events of the bystanders.
	if r.idleFrom, err = b.usageAt(ctx, time.Now().Add(2*time.Second)); err != nil {
		return err
	}
	if r.idleTo, err = b.usageAt(ctx, r.of[sleep].due.Add(-time.Second)); err != nil {
		return err
	}
	if !r.idleTo.at.Before(r.of[sleep].due) {
		return errors.New("the controller was not idle before the stop: raise -idle")
	}
	for _, t := range transitions {
		if err := b.watchTransition(ctx, observer, t, r.of[t]); err != nil {
			return fmt.Errorf("%s: %w\n%s", transitionNames[t], err, b.controller.Tail(20))
		}
	}
	if r.rested, err = b.usageAt(ctx, time.Now().Add(restFor)); err != nil {
		return err
	}
	// Unlike a kill, this gives up the Lease, so the next round need not wait for it.
	return errors.Join(b.controller.Signal(syscall.SIGTERM), b.controller.Wait(ctx))
}

func (b *bench) watchTransition(ctx context.Context, observer *observer, t transition, p *pair) error {
	if err := sleepUntil(ctx, p.due.Add(-time.Second)); err != nil {
		return err
	}
	before, err := b.spentByAll(ctx)
	if err := errors.Join(err, observer.waitFor(ctx, milestone{t, scaled}, b.size/4)); err != nil {
		return err
	}
	if p.byHand, err = wakeByHand(ctx, b.plane.Client, bystander(t)); err != nil {
		return fmt.Errorf("wake one workload by hand: %w", err)
	}
	for s := range stepCount {
		if err := observer.waitFor(ctx, milestone{t, s}, b.size); err != nil {
			return err
		}
		p.steps[s] = observer.lateness(milestone{t, s}, p.due)
	}
	after, err := b.spentByAll(ctx)
	p.cost, p.ended = after.minus(before), time.Now()
	return errors.Join(err, b.fleet.settle(ctx))
}

// runBareLoop runs under the controller's ServiceAccount and the same observer, so that it meets the same API server.
func (b *bench) runBareLoop(ctx context.Context, r *round) error {
	log.Print("running the bare loop")
	ctx, stopObserving := context.WithCancel(ctx)
	defer stopObserving()
	config, err := b.plane.ServiceAccount(ctx, controlplane.Installed, controlplane.Installed)
	if err != nil {
		return err
	}
	account, accountErr := client.New(config, client.Options{Mapper: b.plane.Client.RESTMapper()})
	observer, observerErr := observe(ctx, b.plane.Client)
	if err := errors.Join(accountErr, observerErr); err != nil {
		return err
	}
	for _, t := range transitions {
		before, err := b.spentByControlPlane()
		began := time.Now()
		if err := errors.Join(err, b.fleet.scale(ctx, account, t)); err != nil {
			return err
		}
		if err := errors.Join(observer.waitFor(ctx, milestone{t, scaled}, b.size), b.fleet.settle(ctx)); err != nil {
			return err
		}
		after, err := b.spentByControlPlane()
		if err != nil {
			return err
		}
		r.of[t].bare, r.of[t].bareCost = observer.lateness(milestone{t, scaled}, began), after.minus(before)
	}
	return nil
}
