package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"strings"
	"time"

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
	b := &bench{results: results{options: opts}}
	if opts.features {
		b.controllerFlags = append(b.controllerFlags, featureFlags...)
	}
	audited, err := runStages(ctx, opts.controllerManager, func(plane *controlplane.ControlPlane) []stage {
		b.plane, b.fleet = plane, fleet{plane.Client, opts.size, opts.controllerManager}
		stages := []stage{b.install, b.createFleet, b.warmUp, b.scheduleFleet}
		for i := range opts.nights {
			stages = append(stages, func(ctx context.Context) error { return b.runRound(ctx, b.rounds[i]) })
		}
		return stages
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
	if b.features {
		return b.installFeatures(ctx)
	}
	return nil
}

// warmUp runs the bare loop once without counting it, as the API server is slower at first.
func (b *bench) warmUp(ctx context.Context) error {
	began := time.Now()
	err := b.runBareLoop(ctx, newRound(time.Time{}, time.Time{}))
	b.pass = time.Since(began) / time.Duration(len(transitions))
	return err
}

func (b *bench) scheduleFleet(ctx context.Context) (err error) {
	// A transition is three writes to a workload: its count, the release and the Event.
	transition := b.pass * 3
	if b.features {
		transition *= 2
	}
	night := inMinutes(cmp.Or(b.night, transition+restFor+5*time.Second))
	// A day has the wake, the bare loop, the controller's start and its idling.
	beforeStop := b.pass/2 + 5*time.Second + b.idle
	day := inMinutes(transition + restFor + b.pass*5/2 + beforeStop)
	first := controlplane.NextMinute(b.pass*3/2 + beforeStop)
	for i := range b.nights {
		stop := first.Add(time.Duration(i) * (night + day))
		b.rounds = append(b.rounds, newRound(stop, stop.Add(night)))
	}
	log.Printf("scheduling %d nights of %s, one every %s from %s", b.nights, night, night+day, first.Format(time.TimeOnly))
	annotations := b.plainAnnotations
	if b.features {
		annotations = b.featureAnnotations
	}
	if err := errors.Join(b.fleet.annotate(ctx, annotations), b.fleet.settle(ctx)); err != nil {
		return err
	}
	if b.memberSize, err = b.fleet.memberSize(ctx); err != nil || !b.hanging {
		return err
	}
	return b.addHangingNamespace(ctx)
}

func inMinutes(length time.Duration) time.Duration {
	return (length + time.Minute - 1).Truncate(time.Minute)
}

func (b *bench) plainAnnotations(int) map[string]string {
	entries := map[transition][]string{}
	for _, r := range b.rounds {
		for _, t := range transitions {
			entries[t] = append(entries[t], controlplane.Daily(r.of[t].due))
		}
	}
	return map[string]string{"offhours/stop": strings.Join(entries[sleep], "; "), "offhours/start": strings.Join(entries[wake], "; ")}
}

func sleepUntil(ctx context.Context, at time.Time) error {
	select {
	case <-time.After(time.Until(at)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
