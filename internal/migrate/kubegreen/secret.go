package kubegreen

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/kinds"
	"github.com/kube-offhours/offhours/internal/migrate/old"
	"github.com/kube-offhours/offhours/internal/usertext"
)

const secretPrefix = "sleepinfo-"

// SecretOf returns the name of the Secret in which kube-green keeps what a SleepInfo has put to sleep.
func SecretOf(sleepInfo *old.Object) string { return secretPrefix + sleepInfo.GetName() }

// objectName has its kind as the Secret does: "Deployment.apps".
type objectName struct{ namespace, kind, name string }

// readSecrets goes by the Secrets alone. A SleepInfo's status says that it has woken before it has.
func (t *Tool) readSecrets(objects []*old.Object) error {
	for _, o := range objects {
		isSecret := o.GetKind() == "Secret" && strings.HasPrefix(o.GetName(), secretPrefix)
		if !isSecret || o.GetAnnotations()[old.AdoptedKey] != "" {
			continue
		}
		patches, err := restorePatchesIn(o)
		if err != nil {
			return fmt.Errorf("the counts in the Secret %s/%s cannot be read: %w", o.GetNamespace(), o.GetName(), err)
		}
		for kind, byName := range patches {
			for name, patch := range byName {
				t.saved[objectName{o.GetNamespace(), kind, name}] = &old.Saved{Text: patch, Store: o}
			}
		}
	}
	return nil
}

// restorePatchesIn returns merge patches by kind and name, and none if the workloads have been woken since.
func restorePatchesIn(o *old.Object) (map[string]map[string]string, error) {
	var secret corev1.Secret
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &secret); err != nil || string(secret.Data["operation-type"]) != "SLEEP" {
		return nil, err
	}
	read := func(key string, into any) error {
		if len(secret.Data[key]) == 0 {
			return nil
		}
		return json.Unmarshal(secret.Data[key], into)
	}
	// Older versions have a list of Deployments and one of CronJobs instead.
	var patches map[string]map[string]string
	var deployments, cronJobs []struct {
		Name     string
		Replicas int32
		Suspend  bool
	}
	err := errors.Join(read("original-resource-info", &patches), read("deployment-replicas", &deployments), read("cronjobs-info", &cronJobs))
	if patches == nil {
		patches = map[string]map[string]string{}
	}
	add := func(kind *kinds.Kind, name, patch string) {
		key := kind.GVK.GroupKind().String()
		if patches[key] == nil {
			patches[key] = map[string]string{}
		}
		patches[key][name] = patch
	}
	for _, d := range deployments {
		add(kinds.Deployments, d.Name, fmt.Sprintf(`{"spec":{"replicas":%d}}`, d.Replicas))
	}
	for _, c := range cronJobs {
		add(kinds.CronJobs, c.Name, fmt.Sprintf(`{"spec":{"suspend":%t}}`, c.Suspend))
	}
	return patches, err
}

// Saved implements old.Tool.
func (t *Tool) Saved(o *old.Object) *old.Saved {
	found := t.saved[objectName{o.GetNamespace(), o.GroupVersionKind().GroupKind().String(), o.GetName()}]
	if found == nil {
		return nil
	}
	saved := *found
	if !o.Is(kinds.Workload) {
		saved.Obstacle = fmt.Sprintf("offhours does not put a %s to sleep by a patch", o.GetKind())
	} else if count, err := countIn(json.RawMessage(saved.Text), o.Kind); err != nil {
		saved.Obstacle = err.Error()
	} else {
		saved.Count = decide.CountOf(count)
	}
	return &saved
}

// countIn takes only a merge patch that restores the kind's one field, and nothing else.
func countIn(patch json.RawMessage, kind *kinds.Kind) (int32, error) {
	value := patch
	for _, name := range kind.Field {
		var fields map[string]json.RawMessage
		if string(value) == "null" {
			break // The field was absent, and so was the object around it.
		}
		if err := json.Unmarshal(value, &fields); err != nil || len(fields) != 1 || fields[name] == nil {
			return 0, fmt.Errorf("offhours would restore only %s", kind.Field)
		}
		value = fields[name]
	}
	switch {
	case kind.Switch == nil:
		return usertext.Replicas(string(value))
	case kinds.JSON(value) == kind.Switch.Off:
		return 0, nil
	default:
		return 1, nil
	}
}
