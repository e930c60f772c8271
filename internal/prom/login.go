package prom

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/transport"
)

// readLogin reads a mounted Secret. Its keys are those that Kubernetes gives a Secret for a token, basic auth or TLS.
func readLogin(dir string) (*transport.Config, error) {
	config := &transport.Config{UserAgent: "offhours"}
	if dir == "" {
		return config, nil
	}
	var errs []error
	foundAny := false
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if !errors.Is(err, fs.ErrNotExist) {
			foundAny, errs = true, append(errs, err)
		}
		return content
	}
	// An editor or `echo` ends a file with a newline.
	readLine := func(name string) string { return strings.TrimRight(string(read(name)), "\r\n") }

	config.BearerToken, config.Username, config.Password = readLine("token"), readLine("username"), readLine("password")
	config.TLS = transport.TLSConfig{CAData: read("ca.crt"), CertData: read("tls.crt"), KeyData: read("tls.key")}
	switch {
	case !foundAny:
		return nil, fmt.Errorf("%s has none of the files token, username, password, ca.crt, tls.crt and tls.key", dir)
	case config.Password != "" && config.Username == "":
		return nil, fmt.Errorf("%s has a password, but no username", dir)
	case (config.TLS.CertData == nil) != (config.TLS.KeyData == nil):
		return nil, fmt.Errorf("%s has only one of tls.crt and tls.key", dir)
	default:
		return config, errors.Join(errs...)
	}
}
