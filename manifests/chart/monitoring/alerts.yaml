groups:
  - name: offhours
    rules:
      # Each rule is about one install: its Lease, and its namespace where the scrape adds that label. The chart fills both in.
      - alert: OffhoursDown
        expr: absent(leader_election_master_status{name="offhours", namespace=~"offhours|"} == 1)
        for: 10m
        labels:
          severity: critical
          namespace: offhours
        annotations:
          summary: No offhours controller leads, so what is asleep will not wake.
          description: Look at its pods. `kubectl offhours restore -A` wakes everything without it.
      - alert: OffhoursWorkloadsOverdue
        expr: sum(offhours_overdue_workloads and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        for: 5m
        labels:
          severity: warning
          namespace: offhours
        annotations:
          summary: "Workloads that should have slept or woken by now: {{ $value }}."
          description: "`kubectl offhours status -A` names them."
      - alert: OffhoursWritesFailing
        expr: sum by (kind) (rate(offhours_write_failures_total[5m]) and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        for: 15m
        labels:
          severity: warning
          namespace: offhours
        annotations:
          summary: offhours keeps failing to change a {{ $labels.kind }}.
          description: "`kubectl get events -A --field-selector reason=ScaleFailed` gives the cause."
      - alert: OffhoursWorkloadsNotReady
        expr: sum(offhours_unready_workloads and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        for: 15m
        labels:
          severity: warning
          namespace: offhours
        annotations:
          summary: "Workloads that were woken and are not ready: {{ $value }}."
          description: Look for Pending or crashing pods. Nodes, quota or an image may have gone overnight.
      - alert: OffhoursSignalsFailing
        expr: sum by (signal) (increase(offhours_signal_failures_total[30m]) and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        labels:
          severity: warning
          namespace: offhours
        annotations:
          summary: The signal {{ $labels.signal }} has no answer, so workloads sleep after their grace even if they are in use.
          description: "`kubectl get events -A --field-selector reason=SignalFailed` gives the cause."
      - alert: OffhoursSchedulesInvalid
        expr: sum(offhours_invalid_workloads and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        for: 30m
        labels:
          severity: info
          namespace: offhours
        annotations:
          summary: "Workloads that stay awake because an annotation is invalid: {{ $value }}."
          description: "`kubectl offhours status -A` gives the cause."
      - alert: OffhoursWorkloadsContested
        expr: sum(offhours_workloads{state="contested"} and on (job, instance, pod) leader_election_master_status{name="offhours", namespace=~"offhours|"}) > 0
        for: 30m
        labels:
          severity: info
          namespace: offhours
        annotations:
          summary: "Workloads that stay awake because another tool keeps raising them: {{ $value }}."
          description: "`kubectl get deploy,sts -A -l offhours/state=contested` names them."
