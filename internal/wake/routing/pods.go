package routing

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

const (
	// checkPodsEvery is how often the Pods of a workload that is starting are read, for visitorWaits after a request. A watch
	// would cost the memory of every Pod in the cluster.
	checkPodsEvery = 5 * time.Second
	visitorWaits   = 5 * time.Minute
	// mostPodsChecked is enough, because the Pods of one workload fail alike.
	mostPodsChecked = 10
	// restartsOfACrashLoop tells a container that keeps crashing also in the moments in which it runs.
	restartsOfACrashLoop = 3
)

// failureReasons is why a container waits that will not start by waiting. A Pod that cannot be scheduled is not failing, as a node
// may be on its way.
var failureReasons = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CrashLoopBackOff", "CreateContainerConfigError",
	"CreateContainerError", "RunContainerError",
}

// checkPods finds out whether one of a door's starting members is failing, while a visitor waits. The door is queued again for
// the next member, so that no door keeps a worker for long.
func (r *Router) checkPods(ctx context.Context, name frontdoor.Name) {
	m, podLabels := r.nextToCheck(name)
	if m == nil {
		return
	}
	pods, _, err := r.Feed.API.ListPage(ctx, &corev1.PodList{}, name.Namespace, metav1.ListOptions{LabelSelector: podLabels, Limit: mostPodsChecked})
	if err != nil {
		r.Log.V(1).Info("The waiting page cannot say whether a workload is failing", "service", name.String(), "cause", err.Error())
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if err == nil {
		m.hasFailingPod = m.Stage == frontdoor.Starting && slices.ContainsFunc(pods, isFailing)
	}
	r.queueDoorsOf(name.Namespace, m)
}

// nextToCheck returns a member whose Pods are due to be read, or nil.
func (r *Router) nextToCheck(name frontdoor.Name) (_ *member, podLabels string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	d, now := r.doorOf(name), r.Clock.Now()
	if isWaitedFor := d.lacksPods() && now.Sub(d.reported) < visitorWaits; !isWaitedFor {
		return nil, ""
	}
	for _, m := range d.members {
		if m.Stage == frontdoor.Starting && m.PodLabels != "" && !r.comesLater(name, m.podsChecked.Add(checkPodsEvery)) {
			m.podsChecked = now
			return m, m.PodLabels
		}
	}
	return nil, ""
}

func isFailing(object client.Object) bool {
	pod := object.(*corev1.Pod)
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
		cannotStart := c.State.Waiting != nil && slices.Contains(failureReasons, c.State.Waiting.Reason)
		return cannotStart || (!c.Ready && c.RestartCount >= restartsOfACrashLoop)
	})
}
