package frontdoor

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestTheServicesOfAnIngress(t *testing.T) {
	var ingress networkingv1.Ingress
	if err := yaml.Unmarshal([]byte(`spec: {defaultBackend: {service: {name: web}}, rules: [{host: bare.example},
  {http: {paths: [{backend: {service: {name: api}}}, {backend: {resource: {kind: Bucket, name: files}}}]}}]}`), &ingress); err != nil {
		t.Fatal(err)
	}
	if got := RouteOfIngress(&ingress).Services; !slices.Equal(got, []string{"web", "api"}) {
		t.Errorf("it leads to %v", got)
	}
}

func TestTheServicesOfAnHTTPRoute(t *testing.T) {
	var route unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(`{metadata: {namespace: shop}, spec: {rules: [{}, {backendRefs: [
  {name: web, port: 80}, {name: api, group: "", kind: Service, namespace: shop}, {name: vault, namespace: bank},
  {name: function, group: serving.knative.dev, kind: Service}]}]}}`), &route.Object); err != nil {
		t.Fatal(err)
	}
	if got := RouteOfHTTPRoute(&route).Services; !slices.Equal(got, []string{"web", "api"}) {
		t.Errorf("it leads to %v", got)
	}
}

func TestANamespaceHasABoundedNumberOfExposedServices(t *testing.T) {
	routes := Routes{}
	for i := range 1000 {
		routes.Put(Route{Name: fmt.Sprint(i), Services: []string{fmt.Sprint("web-", i)}}, true)
	}
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Port: 80}}}}
	if got := routes.Exposed(func(string) *corev1.Service { return service }); len(got) != MostPortsOfANamespace+1 {
		t.Errorf("%d are exposed", len(got))
	}
}
