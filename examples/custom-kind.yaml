# A kind in docs/kinds.md, or any with a scale subresource, can sleep
# once the controller is told of it:
#
#   helm upgrade offhours manifests/chart -n offhours --reuse-values \
#     --set 'extraKinds={rollouts.argoproj.io}'
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: canary
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
spec:
  replicas: 2
  strategy:
    canary: {}
  selector:
    matchLabels: {app: canary}
  template:
    metadata:
      labels: {app: canary}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
