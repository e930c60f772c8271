{{- define "offhours.restoreRules" -}}
{{ include "offhours.workloadRules" (dict "root" . "verbs" "[get, list, patch]") }}
{{- if (.Values.waker).enabled }}
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, delete]
{{- end }}
{{- end }}

{{- /*
Wakes everything on `helm uninstall`. It runs after the deletion, when the
controller has lost its rights and cannot put anything back to sleep, and so it
brings a ServiceAccount of its own.
*/}}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $labels := include "offhours.labels" "restore" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: offhours-restore
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}

{{- include "offhours.grant" (dict "name" "offhours-restore" "component" "restore" "annotations" $hook
  "subject" (dict "kind" "ServiceAccount" "name" "offhours-restore" "namespace" .Release.Namespace)
  "namespaces" .Values.namespaces
  "rules" (include "offhours.restoreRules" .)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: offhours-restore
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: offhours-restore
      restartPolicy: Never
      {{- include "offhours.podSpec" . | nindent 6 }}
      containers:
        {{- range .Values.namespaces | default (list "") }}
        - name: {{ . | default "restore" | quote }}
          args: [restore, {{ ternary "--all-namespaces" (print "--namespace=" .) (empty .) }}]
          {{- include "offhours.container" $ | nindent 10 }}
        {{- end }}
