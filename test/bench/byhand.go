package main

import (
	"context"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// bystander names the Deployment outside the fleet that one person wakes during that transition.
func bystander(during transition) client.ObjectKey {
	return client.ObjectKey{Namespace: "default", Name: "bystander-" + strings.ToLower(string(during))}
}

func tomorrow() string { return time.Now().Add(24 * time.Hour).Format(time.RFC3339) }

func createBystanders(ctx context.Context, c client.Client) error {
	for _, during := range transitions {
		key := bystander(during)
		if err := c.Create(ctx, controlplane.Deployment(key.Namespace, key.Name, 1, nil)); err != nil {
			return err
		}
	}
	return nil
}

func putBystandersToSleep(ctx context.Context, c client.Client) error {
	for _, during := range transitions {
		if err := patch(ctx, c, bystander(during), `{"metadata":{"annotations":{"offhours/awake-until":null,"offhours/asleep-until":%q}}}`, tomorrow()); err != nil {
			return err
		}
	}
	return nil
}

// wakeByHand does what `offhours wake` does, and returns the time from sending that until the count is back.
func wakeByHand(ctx context.Context, c client.WithWatch, key client.ObjectKey) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	changes, err := watchFromNow(ctx, c, &appsv1.DeploymentList{}, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name})
	if err != nil {
		return 0, err
	}
	sent := time.Now()
	if err := patch(ctx, c, key, `{"metadata":{"annotations":{"offhours/asleep-until":null,"offhours/awake-until":%q}}}`, tomorrow()); err != nil {
		return 0, err
	}
	err = untilScaledUp(ctx, changes)
	return time.Since(sent), err
}

func untilScaledUp(ctx context.Context, changes watch.Interface) error {
	_, err := watchtools.UntilWithoutRetry(ctx, changes, func(change watch.Event) (bool, error) {
		deployment, ok := change.Object.(*appsv1.Deployment)
		return ok && *deployment.Spec.Replicas > 0, nil
	})
	return err
}
