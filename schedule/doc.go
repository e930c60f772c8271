// Package schedule says when a workload starts and stops.
//
// It parses entries, hours, zones and holidays as people write them, finds the firings around any instant, and has a
// Scheduler that hands keys back when their time has come. It knows nothing of Kubernetes.
package schedule
