// Programs prints the folder with the kubelet and the control plane's programs, and fetches them if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/kube-offhours/offhours/test/controlplane"
)

func main() {
	log.SetFlags(0)
	kubelet, err := controlplane.Find(context.Background(), "kubelet")
	if err != nil {
		log.Fatalf("%v; install micromamba, or set KUBEBUILDER_ASSETS to a folder that has it", err)
	}
	fmt.Println(filepath.Dir(kubelet))
}
