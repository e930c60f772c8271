package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/test/standin"
)

const (
	previewNamespace = "preview"
	previewName      = "web"
	previewSays      = "Hello from the preview app."
	// previewStartsIn is long enough to read the waiting page.
	previewStartsIn = 5 * time.Second
	// previewWakesFor is short, so that the app is soon asleep again for a browser.
	previewWakesFor = 20 * time.Second
)

// A preview is an on-demand app with a stand-in Pod, behind a stand-in for kube-proxy.
type preview struct {
	annotations map[string]string
	proxy       *standin.Proxy
	url         string
}

func (d *demo) installWaker(ctx context.Context) error {
	if d.node == nil {
		return nil
	}
	if err := d.node.Start(ctx); err != nil {
		return err
	}
	if err := d.node.InstallWaker(ctx); err != nil {
		return err
	}
	d.done("kubectl apply -f manifests/waker.yaml, and offhours waker on a stand-in node")
	return nil
}

// createPreview comes early and says nothing, so that the app is asleep when its turn comes.
func (d *demo) createPreview(ctx context.Context) error {
	if d.node == nil {
		return nil
	}
	port, err := d.node.Serve(ctx, previewNamespace, func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(out, previewSays)
	})
	if err != nil {
		return err
	}
	deployment, service := standin.App(previewNamespace, previewName, port, previewStartsIn)
	deployment.Annotations = map[string]string{
		"offhours/hours": "on-demand", "offhours/wake-on": service.Name, "offhours/wake-for": previewWakesFor.String(), "offhours/grace": "0",
	}
	d.preview = &preview{
		annotations: maps.Clone(deployment.Annotations),
		proxy:       &standin.Proxy{Node: d.node, Namespace: previewNamespace, Service: service.Name, Port: service.Spec.Ports[0].Name},
	}
	for _, object := range []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: previewNamespace}}, service, deployment} {
		if err := d.plane.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	address, err := d.preview.proxy.Start(ctx)
	d.preview.url = "http://" + address + "/"
	return err
}

func (p *preview) leadsOnlyToWaker() bool {
	pods, wakers := p.proxy.Endpoints()
	return len(pods) == 0 && len(wakers) > 0
}

func (d *demo) wakeByRequest(ctx context.Context) error {
	d.heading("An app that sleeps until a request wakes it")
	if d.preview == nil {
		d.say("This part is left out: it needs kube-controller-manager, which was not found.")
		return nil
	}
	d.say("%s in the namespace %s, with a stand-in Pod that takes %s to start", d.styled(cyan, previewName), previewNamespace, previewStartsIn)
	d.showAnnotations(d.preview.annotations)
	if err := d.followPreview(ctx, "Slept", d.preview.leadsOnlyToWaker); err != nil {
		return err
	}

	d.report(previewName, "GET "+d.preview.url)
	sent, answered := time.Now(), make(chan error, 1)
	go func() { answered <- d.preview.ask(ctx) }()
	if err := d.followPreview(ctx, "Woke", func() bool { return d.replicas[previewName] > 0 }); err != nil {
		return err
	}
	d.report(previewName, d.styled(faint, "the waker holds the request until the Pod is ready"))
	if err := <-answered; err != nil {
		return err
	}
	d.report(previewName, fmt.Sprintf("%s after %.1f s: %s", d.styled(green, "200 OK"), time.Since(sent).Seconds(), previewSays))
	return nil
}

// ask fails unless the answer is the app's own.
func (p *preview) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "demo")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if isTheApps := reply.StatusCode == http.StatusOK && strings.TrimSpace(string(body)) == previewSays; !isTheApps {
		return errors.Join(fmt.Errorf("the answer is %s: %q", reply.Status, body), err)
	}
	return err
}

// followPreview shows the app's changes until it has a new Event with that reason, and isDone holds.
func (d *demo) followPreview(ctx context.Context, reason string, isDone func() bool) error {
	isTold := false
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, previewWakesFor+patience, true, func(ctx context.Context) (bool, error) {
		// Events are read first and shown last, so that none appears before the change that it tells of.
		var events corev1.EventList
		var deployments appsv1.DeploymentList
		if err := errors.Join(
			d.plane.Client.List(ctx, &events, client.InNamespace(previewNamespace), client.MatchingFields{"source": "offhours", "reason": reason}),
			d.plane.Client.List(ctx, &deployments, client.InNamespace(previewNamespace)),
		); err != nil {
			return false, err
		}
		d.showChanges(deployments.Items)
		for _, event := range events.Items {
			isTold = d.showEvent(&event) || isTold
		}
		return isTold && isDone(), nil
	})
	if err != nil {
		return fmt.Errorf("wait for the Event %s of %s: %w", reason, previewName, err)
	}
	return nil
}

// inviteBrowser gives the address only once the app is asleep again, so that the first visit meets the waiting page.
func (d *demo) inviteBrowser(ctx context.Context) error {
	if d.preview == nil {
		return nil
	}
	d.heading("Unused for %s, it goes back to sleep", previewWakesFor)
	if err := d.followPreview(ctx, "Slept", d.preview.leadsOnlyToWaker); err != nil {
		return err
	}
	d.heading("Wake it yourself. In a browser, open:")
	d.say("%s", d.styled(cyan, d.preview.url))
	d.say("The waiting page comes first, and then the app. Leave it for %s, and it sleeps again.", previewWakesFor)
	return nil
}
