# helm upgrade --install offhours manifests/chart -n offhours --create-namespace -f examples/controller/signals-values.yaml
#
# Nothing sleeps while it has visitors through Traefik. A team can ask for more, as in
# offhours/awake-while: traefik, jobs, postgres
prometheus:
  url: http://prometheus-operated.monitoring:9090
defaults:
  awakeWhile: traefik
signals:
  # From kube-state-metrics. A namespace without Jobs has no series, so the 0 speaks for it.
  jobs: sum by (namespace) (kube_job_status_active) or 0 * count(kube_namespace_created)
  # From a postgres_exporter in each namespace that names this signal.
  postgres: sum by (namespace) (pg_stat_activity_count{datname="app", state="active"})
