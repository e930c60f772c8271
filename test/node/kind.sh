#!/usr/bin/env bash
# Runs a command beside a throwaway kind cluster that has Docker's image IMAGE. The user's own kubeconfig stays as it is.
# The command gets the cluster in KUBECONFIG, as the context "kind-offhours-test". Usage: kind.sh IMAGE COMMAND...
set -euo pipefail

readonly image=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KUBECONFIG=$scratch/kubeconfig

# This release of kind runs Kubernetes 1.34, as the other tests do.
kind() { go run sigs.k8s.io/kind@v0.30.0 "$@" --name offhours-test; }

kind create cluster --wait 5m
trap 'kind delete cluster; rm -rf "$scratch"' EXIT
kind load docker-image "$image"

"$@"
