package routing

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func TestWhenAWorkloadIsFailing(t *testing.T) {
	waits := func(reason string) corev1.ContainerStatus {
		return corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}
	}
	for name, test := range map[string]struct {
		container  corev1.ContainerStatus
		hasVisitor bool
		want       frontdoor.Stage
	}{
		"no image":                {waits("ImagePullBackOff"), true, frontdoor.Failing},
		"between two crashes":     {corev1.ContainerStatus{RestartCount: 3}, true, frontdoor.Failing},
		"being set up":            {waits("ContainerCreating"), true, frontdoor.Starting},
		"nobody is there to tell": {waits("ImagePullBackOff"), false, frontdoor.Starting},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			must(t, w.Feed.API.Create(t.Context(), &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pod", Labels: map[string]string{"app": "web"}},
				Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{test.container}},
			}))
			if test.hasVisitor {
				w.report(night)
			}
			mustShow := func(member, want frontdoor.Stage) {
				t.Helper()
				w.reconcile(Member{Stage: member, Listens: true})
				w.checkPods(t.Context(), webDoor)
				w.settle()
				if got := frontdoor.InfoOf(w.storedSlice()).Workloads[0].Stage; got != want {
					t.Errorf("it is shown as %s, want %s", got, want)
				}
			}
			mustShow(frontdoor.Starting, test.want)
			mustShow(frontdoor.Asleep, frontdoor.Asleep)
		})
	}
}
