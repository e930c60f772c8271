package e2e

import (
	"bytes"
	"os"
	"testing"
)

// A template calls methods by name, so the linker keeps every method of every Kubernetes type. That is a quarter more binary,
// most of which ends up in the controller's RSS.
func TestTheBinaryRunsNoTemplate(t *testing.T) {
	t.Parallel()
	code, err := os.ReadFile(binary(t))
	must(t, err)
	if !bytes.Contains(code, []byte("scaler.Add")) {
		t.Fatal("the binary does not have the names of its functions")
	}
	if bytes.Contains(code, []byte("text/template.(*state).evalField")) {
		t.Error("something runs text/template or html/template; `go build -ldflags=-dumpdep` shows what")
	}
}
