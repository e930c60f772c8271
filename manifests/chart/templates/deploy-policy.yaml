{{- if and (.Values.deployPolicy).enabled (not .Values.dryRun) }}
{{- $catalogue := .Files.Get "catalogue.yaml" | fromYaml }}
{{- $served := .Capabilities.APIVersions }}
{{- $hasStable := $served.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- $hasOnlyBeta := and (not $hasStable) ($served.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy") }}
{{- $apiVersion := print "admissionregistration.k8s.io/" (ternary "v1beta1" "v1" $hasOnlyBeta) }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  name: offhours-deploy
  labels:
    {{- include "offhours.labels" "admission" | nindent 4 }}
spec:
  # If an expression fails, the deploy goes through, and the controller raises the count.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels:
        offhours/state: asleep
    {{- with .Values.namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    resourceRules:
      {{- range concat $catalogue.scaled (include "offhours.extraKinds" (dict "root" . "part" "scaled") | fromYamlArray) }}
      - apiGroups: [{{ quote .group }}]
        apiVersions: ["*"]
        resources: [{{ join ", " .resources }}]
        operations: [UPDATE]
      {{- end }}
  matchConditions:
    - name: stays-at-zero
      expression: oldObject.spec.?replicas.orValue(1) == 0 && object.spec.?replicas.orValue(1) == 0
    - name: has-a-new-template
      expression: has(object.spec.template) && object.spec.template != oldObject.spec.template
    # A Deployment or a StatefulSet has this label only if an operator has copied the labels of its sleeping owner.
    - name: has-labels-of-its-own
      expression: >-
        !('offhours/field' in oldObject.metadata.labels && request.kind.group == 'apps' && request.kind.kind in ['Deployment', 'StatefulSet'])
  variables:
    # The old object has the label even if this write replaces all labels.
    - name: saved
      expression: oldObject.metadata.labels[?'offhours/restore-replicas'].orValue('')
    - name: grace
      expression: >-
        object.metadata.?annotations[?'offhours/grace']
        .or(namespaceObject.metadata.?annotations[?'offhours/grace'])
        .orValue({{ dig "grace" "1h" (.Values.defaults | default dict) | toString | toJson }})
    # What was parked stays parked, and with a grace of 0 a deploy wakes nothing.
    - name: wakes
      expression: variables.saved.matches('^([1-9][0-9]{0,3}|10000)$') && variables.grace.matches('[1-9]')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.wakes ? [JSONPatch{op: 'replace', path: '/spec/replicas', value: int(variables.saved)}] : []
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: offhours-deploy
  labels:
    {{- include "offhours.labels" "admission" | nindent 4 }}
spec:
  policyName: offhours-deploy
{{- end }}
