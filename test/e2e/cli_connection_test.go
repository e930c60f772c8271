package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// loggingInAs returns a person whose kubeconfig has this user.
func (ns *namespace) loggingInAs(user clientcmdapi.AuthInfo) person {
	config, err := clientcmd.LoadFromFile(ns.Kubeconfig)
	must(ns.t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &user
	p := person{ns, installed(ns.t), filepath.Join(ns.t.TempDir(), "kubeconfig")}
	must(ns.t, clientcmd.WriteToFile(*config, p.kubeconfig))
	return p
}

func shellPlugin(script string) clientcmdapi.AuthInfo {
	return clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "sh", Args: []string{"-c", script},
	}}
}

func TestKubectlsConnectionFlags(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).newNamespace()
	ns.createDeployment("web", 1, nil)
	ns.kubectl("create", "rolebinding", "team", "--role=team", "--group=team")
	ns.kubectl("create", "role", "team", "--verb=get,list,patch", "--resource=deployments,namespaces")
	admin := ns.administrator()
	admin.isRefused("status --as=jane", `"jane" cannot list`)
	admin.sees("status web --as=jane --as-group=team --request-timeout=0", "kubectl annotate deployment/web -n \\S+ --as=jane --as-group=team ")

	authority := filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(authority, ns.Config.CAData, 0o600))
	withoutKubeconfig := person{ns, installed(t), os.DevNull}
	server := fmt.Sprintf("status web -s %s --certificate-authority=%s --token=", ns.Config.Host, authority)
	withoutKubeconfig.sees(server+ns.Config.BearerToken, "--server="+ns.Config.Host, "!"+ns.Config.BearerToken)
	withoutKubeconfig.isRefused(server+"wrong", "does not accept these credentials")

	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	withoutKubeconfig.isRefused("status --request-timeout=100ms --server="+silent.URL, "cannot reach the cluster.*timeout=100ms")
}

func TestLoginsOfAKubeconfig(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).newNamespace()
	ns.createDeployment("web", 1, nil)

	// The plugin takes longer than a request may. It fails if it is run twice, as that would open a second browser.
	const script = `mkdir %s/ran && sleep 6 && echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}'`
	ns.loggingInAs(shellPlugin(fmt.Sprintf(script, t.TempDir(), ns.Config.BearerToken))).sees("status --request-timeout=5s", "deployment/web")
	ns.loggingInAs(shellPlugin("echo closed by the user >&2; exit 1")).isRefused("status", "closed by the user", "cannot log in to the cluster")

	// The API server trusts no issuer, so a stand-in shows which token arrives.
	idToken := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":4102444800}`)) + ".c2ln"
	echo := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Warning", fmt.Sprintf("299 - %q", r.Header.Get("Authorization")))
		out.WriteHeader(http.StatusUnauthorized)
	}))
	defer echo.Close()
	oidc := &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{"idp-issuer-url": echo.URL, "client-id": "kubectl", "id-token": idToken}}
	ns.loggingInAs(clientcmdapi.AuthInfo{AuthProvider: oidc}).isRefused("status --insecure-skip-tls-verify --server="+echo.URL, "Bearer "+idToken, "log in again")
}
