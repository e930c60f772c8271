# Generated from the offhours Helm chart by `make manifests`.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: offhours-deploy
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: admission
spec:
  # If an expression fails, the deploy goes through, and the controller raises the count.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels:
        offhours/state: asleep
    resourceRules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: [deployments, statefulsets]
        operations: [UPDATE]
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
        .orValue("1h")
    # What was parked stays parked, and with a grace of 0 a deploy wakes nothing.
    - name: wakes
      expression: variables.saved.matches('^([1-9][0-9]{0,3}|10000)$') && variables.grace.matches('[1-9]')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.wakes ? [JSONPatch{op: 'replace', path: '/spec/replicas', value: int(variables.saved)}] : []
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: offhours-deploy
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: admission
spec:
  policyName: offhours-deploy
