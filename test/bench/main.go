// Bench measures offhours on a fleet that is all due in the same minute, beside a bare patch loop on
// the same fleet and control plane. It needs Linux, where it reads the controller's use from /proc.
// With -waker it measures wake on request instead, and fails if a figure is over its limit.
//
//	go run ./test/bench -n 5000 [-- flags for offhours run]
//	go run ./test/bench -waker -n 1000
//	go run ./test/bench -page -n 5000 -idle 1m
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kube-offhours/offhours/test/standin"
)

type options struct {
	size              int
	waker, page       bool
	controllerManager bool
	idle, night       time.Duration
	controllerFlags   []string
}

func main() {
	standin.RunWakerIfAsked()
	var opts options
	flag.IntVar(&opts.size, "n", 1000, "how many Deployments")
	flag.BoolVar(&opts.waker, "waker", false, "measure wake on request, with a sleeping Service for each Deployment")
	flag.BoolVar(&opts.page, "page", false, "measure the page of offhours ui, in Chromium and Firefox")
	flag.BoolVar(&opts.controllerManager, "controller-manager", false, "run kube-controller-manager, so that Pods come and go")
	flag.DurationVar(&opts.idle, "idle", 30*time.Second, "the least time for which to watch the idle controller")
	flag.DurationVar(&opts.night, "night", 0, "the time from the stop to the start, rounded up to minutes (default: from the bare loop's speed)")
	flag.Parse()
	opts.controllerFlags = flag.Args()
	log.SetFlags(log.Ltime)
	ctrllog.SetLogger(logr.Discard())

	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	if opts.size < 1 {
		return errors.New("-n must be 1 or more")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if opts.page {
		return measurePage(ctx, opts)
	}
	if opts.waker {
		results, err := measureWaker(ctx, opts)
		if err != nil {
			return err
		}
		return errors.Join(results.print(os.Stdout), results.overLimit())
	}
	results, err := measure(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(results.print(os.Stdout), results.incomplete())
}
