package cluster

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAFollowerTellsOfDeletionsThatItsWatchHasMissed(t *testing.T) {
	service := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(name + "-uid"), Labels: map[string]string{"example.com/app": name, "empty": ""},
		}}
	}
	var told []string
	store := &followerStore[*corev1.Service]{Follower: Follower[*corev1.Service]{
		Blank: &corev1.Service{},
		Changed: func(s *corev1.Service, exists bool) {
			told = append(told, fmt.Sprint(s.Namespace, "/", s.Name, " ", s.UID, " ", s.Labels, " ", exists))
		},
	}}
	_ = store.Replace([]any{service("stays"), service("deleted")}, "1")
	_ = store.Add(service("missed"))
	_ = store.Delete(service("deleted"))
	told = nil
	_ = store.Replace([]any{service("stays")}, "2")

	want := []string{
		"shop/missed missed-uid map[empty: example.com/app:missed] false",
		"shop/stays stays-uid map[empty: example.com/app:stays] true",
	}
	if diff := cmp.Diff(want, told); diff != "" {
		t.Errorf("after a new list (-want +got):\n%s", diff)
	}
}
