package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/workload"
)

// Some waits follow from what only the controller remembers. It repeats them in these annotations of its Waiting Events,
// so that the commands do not call such a change overdue.
const (
	waitingFor   = policy.Prefix + "waiting-for"
	waitingUntil = policy.Prefix + "waiting-until"
)

// WaitAnnotations returns the annotations of an Event. They are nil unless it tells of a wait.
func WaitAnnotations(event decide.Event) map[string]string {
	if event.WaitingFor == "" {
		return nil
	}
	return map[string]string{waitingFor: event.WaitingFor, waitingUntil: event.WaitingUntil.Time().Format(time.RFC3339)}
}

// ReportedWaits returns, for each workload, the latest wait that the controller has told of. The namespace "" is all.
func (c *Client) ReportedWaits(ctx context.Context, namespace string) (map[types.UID]decide.Wait, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout())
	defer cancel()
	var events corev1.EventList
	ours := client.MatchingFields{"source": workload.Manager, "reason": string(decide.ReasonWaiting)}
	if err := c.List(ctx, &events, client.InNamespace(namespace), ours); err != nil {
		return nil, fmt.Errorf("listing Events: %w", err)
	}
	waits := map[types.UID]decide.Wait{}
	for _, event := range events.Items {
		until, err := time.Parse(time.RFC3339, event.Annotations[waitingUntil])
		if uid := event.InvolvedObject.UID; err == nil && until.After(waits[uid].Until) {
			waits[uid] = decide.Wait{Until: until, Why: event.Annotations[waitingFor]}
		}
	}
	return waits, nil
}
