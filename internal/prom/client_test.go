package prom

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
)

const emptyResult = `{"status":"success","data":{"resultType":"vector","result":[]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLogins(t *testing.T) {
	saw := make(chan string, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		saw <- fmt.Sprintf("%s %q with %d certificates", r.URL.Path, r.Header.Get("Authorization"), len(r.TLS.PeerCertificates))
		fmt.Fprint(w, emptyResult)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: server.Certificate().Raw}))
	certificate, key, err := cert.GenerateSelfSignedCertKey("offhours", nil, nil)
	if err != nil {
		t.Fatal(err)
	}

	// One Client reads them all, as when its Secret is renewed.
	client := Client{URL: must(url.Parse(server.URL + "/prefix/")), LoginDir: t.TempDir()}
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"ca.crt": ca}, `"" with 0`},
		{map[string]string{"token": "first\n"}, `"Bearer first" with 0`},
		{map[string]string{"token": "second"}, `"Bearer second" with 0`},
		{map[string]string{"token": "", "username": "me\n", "password": "pw\r\n"}, `"Basic bWU6cHc=" with 0`},
		{map[string]string{"tls.crt": string(certificate), "tls.key": string(key)}, `"Basic bWU6cHc=" with 2`},
	} {
		writeFiles(t, client.LoginDir, c.files)
		if _, err := client.Query(t.Context(), "up"); err != nil {
			t.Fatal(err)
		}
		if got := <-saw; got != "/prefix/api/v1/query "+c.want+" certificates" {
			t.Errorf("the server saw %s, want %s", got, c.want)
		}
	}

	client.LoginDir = ""
	if _, err := client.Query(t.Context(), "up"); !errors.Is(err, ErrUnreachable) || !errors.As(err, new(x509.UnknownAuthorityError)) {
		t.Errorf("without the CA, got %v", err)
	}
}

func TestUnusableLogins(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has none of the files": {"bearer": "x"},
		"but no username":       {"password": "x"},
		"only one of":           {"tls.crt": "x"},
		"but not both":          {"token": "x", "username": "me"},
		"root certificates":     {"ca.crt": "x"},
	} {
		if err := (Client{LoginDir: writeFiles(t, t.TempDir(), files)}).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: got %v, want %q", files, err, want)
		}
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	withStatus := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "hunter2" {
				t.Errorf("the password is %q", password)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"no connection":                     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"the login failed: HTTP status 401": withStatus(http.StatusUnauthorized, ""),
		"the login failed: HTTP status 403": withStatus(http.StatusForbidden, ""),
		"HTTP status 302":                   withStatus(http.StatusFound, ""),
		"bad_data: parse error":             withStatus(http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"parse error"}`),
		"bad_response":                      withStatus(http.StatusOK, "<html>"),
		"over the limit of 4 MiB":           withStatus(http.StatusOK, strings.Repeat(" ", largestAnswer)+emptyResult),
	} {
		server := httptest.NewServer(handler)
		address := must(url.Parse(server.URL + "?key=hunter2"))
		address.User = url.UserPassword("hunter2", "hunter2")
		if _, err := (Client{URL: address}).Query(t.Context(), "up"); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
		server.Close()
	}
}

func TestAdviceOnAQueryIsNoWarning(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"warnings":["PromQL info: metric might not be a counter","a store is down"],`+emptyResult[1:])
	}))
	defer server.Close()
	answer, err := Client{URL: must(url.Parse(server.URL))}.Query(t.Context(), "rate(builds[5m])")
	if got := strings.Join(answer.Warnings, "; "); err != nil || got != "a store is down" {
		t.Errorf("got the warnings %q and the error %v", got, err)
	}
}
