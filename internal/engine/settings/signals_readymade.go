package settings

import "fmt"

// TraefikServiceLabel stands in for the label namespace in the result of the signal traefik. Its value is Traefik's name for a
// service, such as shop-dev-web-80@kubernetes, which does not show where the namespace ends.
const TraefikServiceLabel = "traefik_service"

// readyMadeSignals returns the signals that need no definition. Each is above 0 for a namespace that has had an HTTP request in
// the last 5 minutes. It is 0 for the others only while the proxy's metrics are current.
func readyMadeSignals() map[string]string {
	return map[string]string{"traefik": traefikQuery(), "ingress-nginx": ingressNginxQuery(), "istio": istioQuery()}
}

// traefikQuery finds the namespace of a service through kube-state-metrics. One that is not found there keeps Traefik's name.
func traefikQuery() string {
	// The Prometheus Operator sets a label service of its own, and renames Traefik's.
	named := copyLabel(copyLabel(hasGrown("traefik_service_requests_total"), "service", TraefikServiceLabel), "exported_service", TraefikServiceLabel)
	used := fmt.Sprintf(`label_replace(count by (%[1]s) (%[2]s), "key", "$1", "%[1]s", "(.+)-[^-]+@kubernetes(?:crd)?")`, TraefikServiceLabel, named)
	const services = `label_join(kube_service_info, "key", "-", "namespace", "service")`
	return fmt.Sprintf("count by (namespace) (%[1]s and on (key) %[2]s) or (%[2]s unless on (key) %[1]s) or %[3]s",
		services, used, zeroWhileScraped("traefik_config_reloads_total", ""))
}

// ingressNginxQuery allows for the requests that ingress-nginx does not count by default: those to an Ingress with a wildcard
// host or none. So a namespace without any series is idle only if kube-state-metrics shows that it has no such Ingress.
func ingressNginxQuery() string {
	const requests = `nginx_ingress_controller_requests{namespace!=""}`
	// The Prometheus Operator sets a label namespace of its own, and renames that of the Ingress.
	namespacesOf := func(series string) string {
		return fmt.Sprintf("count by (namespace) (%s)", copyLabel(series, "exported_namespace", "namespace"))
	}
	scraped := zeroWhileScraped("nginx_ingress_controller_build_info", "")
	idle := fmt.Sprintf("(0 * %s and on () %s)", namespacesOf(requests), scraped)
	uncounted := "NaN * " + namespacesOf(`kube_ingress_path{host=~"|[*].*"}`)
	return fmt.Sprintf("%s or %s or %s or (%s and on () kube_ingress_path)", namespacesOf(hasGrown(requests)), idle, uncounted, scraped)
}

// istioQuery leaves out the requests that come from the same namespace, or an environment would keep itself awake.
func istioQuery() string {
	const from, to = "source_workload_namespace", "destination_service_namespace"
	used := hasGrown(fmt.Sprintf(`istio_requests_total{%s!=""}`, to))
	// PromQL cannot compare two labels of one series, so this makes the series in which they are equal.
	internal := copyLabel(fmt.Sprintf("count by (%s) (istio_requests_total)", to), to, from)
	external := fmt.Sprintf("count by (%[1]s) (%[2]s unless on (%[3]s, %[1]s) %[4]s)", to, used, from, internal)
	// Each namespace has its own proxies, so a gap in one says nothing of the others.
	return fmt.Sprintf("sum by (namespace) (%s) or %s", copyLabel(external, to, "namespace"), zeroWhileScraped(`istio_build{component="proxy"}`, "namespace"))
}

// hasGrown selects the series of a counter that have changed in 5 minutes, or are new. increase() would miss the first
// request, with which a series begins.
func hasGrown(counter string) string {
	return fmt.Sprintf("(%[1]s > 0 unless %[1]s == last_over_time(%[1]s[15m] offset 5m))", counter)
}

// zeroWhileScraped is 0 for each value of a label, or once if the label is empty. It is absent if the last scrape of any
// target that has the metric failed, or is old.
func zeroWhileScraped(metric, label string) string {
	gaps := fmt.Sprintf("time() - timestamp(%[1]s) > 150 or (up == 0 and on (job, instance) last_over_time(%[1]s[1h]))", metric)
	return fmt.Sprintf("(0 * count by (%[1]s) (%[2]s) unless on (%[1]s) (%[3]s))", label, metric, gaps)
}

// copyLabel leaves a series that lacks the label as it is.
func copyLabel(query, from, to string) string {
	return fmt.Sprintf(`label_replace(%s, %q, "$1", %q, "(.+)")`, query, to, from)
}
