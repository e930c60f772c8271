# The benchmark counts requests in the API server's audit log, rather than take the controller's word.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: [system:serviceaccount:offhours:offhours, system:serviceaccount:offhours:offhours-waker]
  # The controller manager's write to an EndpointSlice is the moment at which an endpoint gets ready.
  - level: Metadata
    verbs: [create, update]
    resources:
      - {group: discovery.k8s.io, resources: [endpointslices]}
