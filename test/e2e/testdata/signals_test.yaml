# For `promtool test rules`, once TestReadyMadeSignals has put each signal's query in its place.
# A sample without labels is the 0 that says that all other namespaces are idle. -1 stands for NaN, which is no answer.
tests:
  - name: traefik, with requests until minute 20, and failing scrapes of one replica from minute 31
    interval: 1m
    input_series:
      - {series: 'traefik_config_reloads_total{job="t",instance="a"}', values: 1x40}
      - {series: 'traefik_config_reloads_total{job="t",instance="b"}', values: 1x30 stale}
      - {series: 'up{job="t",instance="b"}', values: 1x30 0x10}
      - {series: 'up{job="another",instance="c"}', values: 0x40}
      - {series: 'kube_service_info{namespace="shop-dev",service="web"}', values: 1x40}
      - {series: 'kube_service_info{namespace="shop",service="web"}', values: 1x40}
      - {series: 'kube_service_info{namespace="operated",service="api"}', values: 1x40}
      - {series: 'traefik_service_requests_total{service="shop-dev-web-80@kubernetes"}', values: 1+1x20 21x20}
      - {series: 'traefik_service_requests_total{service="shop-web-80@kubernetes"}', values: 7x40}
      - {series: 'traefik_service_requests_total{service="one-missed-scrape-80@kubernetes"}', values: 7x14 stale 7x25}
      - {series: 'traefik_service_requests_total{service="first-request-80@kubernetes"}', values: _x18 1x22}
      - {series: 'traefik_service_requests_total{namespace="traefik",service="metrics",exported_service="operated-api-http@kubernetescrd"}', values: 9x17 2x22}
    promql_expr_test:
      - expr: SIGNAL(traefik)
        eval_time: 20m
        exp_samples:
          - {labels: '{namespace="shop-dev"}', value: 1}
          - {labels: '{namespace="operated"}', value: 1}
          - {labels: '{traefik_service="first-request-80@kubernetes"}', value: 1}
          - {labels: '{}', value: 0}
      - {expr: SIGNAL(traefik), eval_time: 30m, exp_samples: [{labels: '{}', value: 0}]}
      - {expr: SIGNAL(traefik), eval_time: 31m, exp_samples: []}

  - name: ingress-nginx, with requests until minute 20, and no sample after minute 30
    interval: 1m
    input_series:
      - {series: 'nginx_ingress_controller_build_info{job="n",instance="a"}', values: 1x30}
      - {series: 'nginx_ingress_controller_requests{namespace="dev"}', values: 1+1x20 21x9}
      - {series: 'nginx_ingress_controller_requests{namespace="idle"}', values: 7x30}
      - {series: 'nginx_ingress_controller_requests{namespace="ingress-nginx",exported_namespace="operated"}', values: 1+1x20 21x9}
      - {series: 'nginx_ingress_controller_requests{status="404"}', values: 1+1x30}
    promql_expr_test:
      - expr: SIGNAL(ingress-nginx)
        eval_time: 20m
        exp_samples: [{labels: '{namespace="dev"}', value: 1}, {labels: '{namespace="operated"}', value: 1}, {labels: '{namespace="idle"}', value: 0}]
      - expr: SIGNAL(ingress-nginx)
        eval_time: 30m
        exp_samples: [{labels: '{namespace="dev"}', value: 0}, {labels: '{namespace="operated"}', value: 0}, {labels: '{namespace="idle"}', value: 0}]
      - {expr: SIGNAL(ingress-nginx), eval_time: 33m, exp_samples: []}

  - name: ingress-nginx, where kube-state-metrics shows the Ingresses whose requests may go uncounted
    interval: 1m
    input_series:
      - {series: 'nginx_ingress_controller_build_info{job="n",instance="a"}', values: 1x20}
      - {series: 'nginx_ingress_controller_requests{namespace="counted"}', values: 7x20}
      - {series: 'kube_ingress_path{namespace="counted",host="*.a.example.com"}', values: 1x20}
      - {series: 'kube_ingress_path{namespace="wildcard",host="*.b.example.com"}', values: 1x20}
      - {series: 'kube_ingress_path{namespace="no-host"}', values: 1x20}
      - {series: 'kube_ingress_path{namespace="unvisited",host="c.example.com"}', values: 1x20}
    promql_expr_test:
      - expr: SIGNAL(ingress-nginx)
        eval_time: 20m
        exp_samples:
          - {labels: '{namespace="counted"}', value: 0}
          - {labels: '{namespace="wildcard"}', value: -1}
          - {labels: '{namespace="no-host"}', value: -1}
          - {labels: '{}', value: 0}

  - name: istio, where dev has visitors, chatty only calls itself, and one proxy of broken is not scraped
    interval: 1m
    input_series:
      - {series: 'istio_build{component="proxy",namespace="dev",job="i",instance="a"}', values: 1x20}
      - {series: 'istio_build{component="proxy",namespace="chatty",job="i",instance="b"}', values: 1x20}
      - {series: 'istio_build{component="proxy",namespace="broken",job="i",instance="c"}', values: 1x20}
      - {series: 'istio_build{component="proxy",namespace="broken",job="i",instance="d"}', values: 1x18 stale}
      - {series: 'up{namespace="broken",job="i",instance="d"}', values: 1x18 0x1}
      - {series: 'istio_requests_total{namespace="gateway",source_workload_namespace="gateway",destination_service_namespace="dev"}', values: 1+1x20}
      - {series: 'istio_requests_total{namespace="chatty",source_workload_namespace="chatty",destination_service_namespace="chatty"}', values: 1+1x20}
      - {series: 'istio_requests_total{namespace="gateway",source_workload_namespace="gateway",destination_service_namespace="chatty"}', values: 7x20}
    promql_expr_test:
      - expr: SIGNAL(istio)
        eval_time: 20m
        exp_samples: [{labels: '{namespace="dev"}', value: 1}, {labels: '{namespace="chatty"}', value: 0}]
