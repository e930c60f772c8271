# kube-green is told to pause the ScaledObjects, and to leave the Deployments to KEDA.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec: {containers: [{name: app, image: example.invalid/app}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: mailer, namespace: shop}
spec:
  minReplicaCount: 2
  scaleTargetRef: {name: mailer}
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: "60"}}]
---
apiVersion: kube-green.com/v1alpha1
kind: SleepInfo
metadata: {name: nights, namespace: shop}
spec:
  weekdays: "1-5"
  wakeUpAt: "07:00"
  sleepAt: "19:00"
  timeZone: UTC
  suspendDeployments: false
  suspendStatefulSets: false
  patches:
    - target: {group: keda.sh, kind: ScaledObject}
      patch: |
        - {op: add, path: /metadata/annotations/autoscaling.keda.sh~1paused-replicas, value: "0"}
