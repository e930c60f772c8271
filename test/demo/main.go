// Demo shows offhours scaling two Deployments, and a request waking a third, on a throwaway control plane. It fails if
// that does not happen.
//
//	go run ./test/demo [-keep]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kube-offhours/offhours/test/standin"
)

func main() {
	standin.RunWakerIfAsked()
	keep := flag.Bool("keep", false, "stay up afterwards, until Ctrl-C")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())

	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must end the demo through its clean-up, as Ctrl-C does.
	signal.Ignore(syscall.SIGPIPE)
	err := run(ctx, newScreen(os.Stdout, cancel), *keep)
	if err == nil {
		return
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "The demo was interrupted.")
	} else {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
	}
	os.Exit(1)
}
