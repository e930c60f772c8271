package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// A stage is one part of a run. What it leaves running ends with its context, once the last stage is over.
type stage func(context.Context) error

// runStages runs the stages in turn on a control plane of their own, and returns its audit log.
func runStages(ctx context.Context, controllerManager bool, stagesOn func(*controlplane.ControlPlane) []stage) (requests, error) {
	dir, err := os.MkdirTemp("", "offhours-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	auditLog := filepath.Join(dir, "audit.log")

	log.Print("starting a control plane")
	plane, err := controlplane.Start(ctx, controlplane.Options{ControllerManager: controllerManager, APIServerFlags: auditFlags(auditLog)})
	if err != nil {
		return nil, err
	}
	defer plane.Stop()
	ctx, endStages := context.WithCancel(ctx)
	defer endStages()
	for _, stage := range stagesOn(plane) {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	endStages()
	plane.APIServer.Kill() // Nothing may write to the audit log while it is read.
	return readRequests(auditLog)
}
