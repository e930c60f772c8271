# Lets more of an environment sleep, and brings the rights for it:
#
#   helm upgrade offhours manifests/chart -n offhours --reuse-values -f examples/controller/kinds-values.yaml
#   kubectl annotate namespace dev offhours/kinds=deployment,statefulset,daemonset,cluster,prometheus,cache
extraKinds:
  - daemonsets.apps
  - poddisruptionbudgets.policy
  - clusters.postgresql.cnpg.io
  - prometheuses.monitoring.coreos.com
  # A kind that is not in the catalogue. docs/kinds.md explains each key.
  - apiVersion: example.com/v1
    kind: Cache
    switch: {path: /spec/paused, asleep: true, words: [running, paused]}
    size: /spec/nodes
    resources: /spec/resources
    status:
      ready: {condition: [Ready]}
      asleep: {path: /status/phase, in: [Paused]}
    leaveAwake:
      - when: [{path: /spec/persistence, notIn: [true]}]
        because: it would lose its contents; set spec.persistence
