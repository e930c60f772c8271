{{- define "offhours.addOnMetadata" -}}
name: {{ .name }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "offhours.labels" "controller" | fromYaml) .labels | toYaml | nindent 2 }}
{{- end }}

{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "offhours.addOnMetadata" (dict "root" . "name" "offhours" "labels" dict) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "offhours.labels" "controller" | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "offhours.addOnMetadata" (dict "root" . "name" "offhours" "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: offhours
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [controller, waker]}
  endpoints:
    - port: metrics
      # Some metrics name the workloads' namespace, not the pod's.
      honorLabels: true
{{- end }}

{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "offhours.addOnMetadata" (dict "root" . "name" "offhours" "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- $lease := ternary "offhours-dry-run" "offhours" .Values.dryRun }}
  {{- .Files.Get "monitoring/alerts.yaml"
    | replace `name="offhours", namespace=~"offhours|"` (printf `name="%s", namespace=~"%s|"` $lease .Release.Namespace)
    | replace "namespace: offhours" (printf "namespace: %q" .Release.Namespace)
    | nindent 2 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "offhours.addOnMetadata" (dict "root" . "name" "offhours-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  offhours.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
