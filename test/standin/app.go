package standin

import (
	"context"
	"net"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// InstallWaker applies manifests/waker.yaml, and waits until a waker is ready. It keeps only one, as each is a process.
func (n *Node) InstallWaker(ctx context.Context) error {
	if _, err := n.Plane.Kubectl(ctx, "apply", "--filename=manifests/waker.yaml"); err != nil {
		return err
	}
	if _, err := n.Plane.Kubectl(ctx, "scale", "deployment/offhours-waker", "--namespace", controlplane.Installed, "--replicas=1"); err != nil {
		return err
	}
	_, err := n.Plane.Kubectl(ctx, "rollout", "status", "deployment/offhours-waker", "--namespace", controlplane.Installed, "--timeout=2m")
	return err
}

// Serve answers as the app of a namespace until ctx ends, and returns its port. Without a ready Pod there, it answers 500.
func (n *Node) Serve(ctx context.Context, namespace string, app http.HandlerFunc) (int32, error) {
	address := "127.0.0.1:0"
	if n.RealWaker != "" {
		address = ":0" // This is inside a network namespace, where every Pod's address is the machine's own.
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return 0, err
	}
	type hadPod struct{}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, hadPod{}, n.RunsPodsIn(namespace))
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case n.RunsPodsIn(namespace):
				app(w, r)
			case r.Context().Value(hadPod{}).(bool):
				panic(http.ErrAbortHandler) // A connection that was kept open ends with its Pod.
			default:
				http.Error(w, "no Pod is ready", http.StatusInternalServerError)
			}
		}),
	}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return int32(listener.Addr().(*net.TCPAddr).Port), nil
}

// App returns a Deployment of one Pod that takes so long to start, and a Service of the same name. The Service's port "http"
// leads to the given one, by that port's name.
func App(namespace, name string, port int32, startsIn time.Duration) (*appsv1.Deployment, *corev1.Service) {
	deployment := controlplane.Deployment(namespace, name, 1, nil)
	deployment.Spec.ProgressDeadlineSeconds = nil
	deployment.Spec.Template.Annotations = map[string]string{StartsIn: startsIn.String()}
	deployment.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "app", ContainerPort: port}}
	return deployment, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.ServiceSpec{
			Selector: deployment.Spec.Selector.MatchLabels,
			Ports:    []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("app")}},
		},
	}
}
