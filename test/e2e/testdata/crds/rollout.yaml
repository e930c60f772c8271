# A stand-in for Argo Rollouts' Rollout: its real names and scale subresource,
# and only the fields that the tests and examples use. No controller acts on it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.argoproj.io
spec:
  group: argoproj.io
  scope: Namespaced
  names:
    kind: Rollout
    plural: rollouts
    singular: rollout
    shortNames: [ro]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.HPAReplicas
          labelSelectorPath: .status.selector
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, format: int32}
                selector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                template: {type: object, x-kubernetes-preserve-unknown-fields: true}
                strategy: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                replicas: {type: integer, format: int32}
                readyReplicas: {type: integer, format: int32}
                availableReplicas: {type: integer, format: int32}
                HPAReplicas: {type: integer, format: int32}
                selector: {type: string}
                phase: {type: string}
                currentPodHash: {type: string}
                stableRS: {type: string}
                # A string in Argo Rollouts, unlike in the built-in kinds.
                observedGeneration: {type: string}
