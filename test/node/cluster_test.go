// Package node tests the image, the manifests and the chart on a cluster with a real kubelet. `make test-node` runs it.
package node

import (
	"cmp"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/test/controlplane"
)

// manifestImage is the image that the manifests name.
const manifestImage = "localhost/offhours:dev"

// timeout bounds every wait. It is long because the node may be emulated; only a failing test spends it.
const timeout = "--timeout=5m"

var (
	contextName = flag.String("context", "", "the context in the kubeconfig to install offhours in; the current one is never assumed")
	image       = flag.String("image", manifestImage, "the image of offhours, as the cluster can get it")
)

// A cluster is the one in -context, for one test.
type cluster struct {
	t *testing.T
	// kubeconfig is a file with no other context, so that no program can reach another cluster.
	kubeconfig string
	client     client.WithWatch
}

// connect returns the cluster, if one is named and offhours is not in use there.
func connect(t *testing.T) cluster {
	t.Helper()
	if *contextName == "" {
		t.Skip("no -context names a cluster; run make test-node")
	}
	config, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	must(t, err)
	config.CurrentContext = *contextName
	must(t, clientcmdapi.MinifyConfig(config))
	c := cluster{t: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	must(t, clientcmd.WriteToFile(*config, c.kubeconfig))
	rest, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	must(t, err)
	log.SetLogger(logr.Discard()) // Without one, controller-runtime prints a stack trace.
	c.client, err = client.NewWithWatch(rest, client.Options{})
	must(t, err)

	if users := c.usersOfOffhours(); len(users) > 0 {
		t.Fatalf("the tests would scale, replace or remove what is there already, so take another cluster than %s. It has:\n%s",
			*contextName, strings.Join(users, "\n"))
	}
	t.Cleanup(func() { c.kubectl("wait", "namespaces", "--selector="+runLabel+"="+runID, "--for=delete", timeout) })
	return c
}

// usersOfOffhours returns the objects that belong to an install, or have a label or an annotation of offhours.
func (c cluster) usersOfOffhours() (users []string) {
	c.t.Helper()
	const template = `{{range .items}}{{.kind}} {{with .metadata}}{{with .namespace}}{{.}}/{{end}}{{.name}}
		{{- range $key, $_ := .labels}} {{$key}}{{end}}{{range $key, $_ := .annotations}} {{$key}}{{end}}{{end}}{{"\n"}}{{end}}`
	objects := c.kubectl("get", "namespaces,clusterroles,deployments,statefulsets,cronjobs,horizontalpodautoscalers", "--all-namespaces", "--output=go-template="+template)
	for line := range strings.Lines(objects) {
		fields := strings.Fields(line)
		kind, name, keys := fields[0], fields[1], fields[2:]
		isInstall := strings.HasPrefix(filepath.Base(name), controlplane.Installed)
		if isInstall || slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, policy.Prefix) }) {
			users = append(users, kind+" "+name)
		}
	}
	return users
}

// in returns the same cluster for a subtest.
func (c cluster) in(t *testing.T) cluster {
	c.t = t
	return c
}

// command prepares a program to run in the repository's top folder. It outlasts the test's context, for the clean-up.
func (c cluster) command(program string, args ...string) *exec.Cmd {
	ctx := context.WithoutCancel(c.t.Context())
	path, err := controlplane.Find(ctx, program)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Err = controlplane.Root(), cmp.Or(err, cmd.Err)
	// A login plugin needs the user's variables, but those such as HELM_KUBEAPISERVER would overrule the kubeconfig.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_") || strings.HasPrefix(variable, "OFFHOURS_")
	}), "KUBECONFIG="+c.kubeconfig)
	return cmd
}

// run returns a program's output, and ends the test if the program fails.
func (c cluster) run(stdin, program string, args ...string) string {
	c.t.Helper()
	cmd, began := c.command(program, args...), time.Now()
	cmd.Stdin = strings.NewReader(stdin)
	out, err := controlplane.Output(cmd)
	must(c.t, err)
	if took := time.Since(began); took > 2*time.Second {
		c.t.Logf("%s: %s %s", took.Round(time.Second), filepath.Base(program), strings.Join(args, " "))
	}
	return strings.TrimSpace(out)
}

func (c cluster) kubectl(args ...string) string {
	c.t.Helper()
	return c.run("", "kubectl", args...)
}

// apply is `kubectl apply` of a shipped manifest, with -image as in `make deploy`. The test's end deletes it.
func (c cluster) apply(file string) {
	c.t.Helper()
	manifest, err := os.ReadFile(filepath.Join(controlplane.Root(), file))
	must(c.t, err)
	c.t.Cleanup(func() { c.kubectl("delete", "--ignore-not-found", "--filename="+file, timeout) })
	c.run(strings.ReplaceAll(string(manifest), manifestImage, *image), "kubectl", "apply", "--filename=-")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
