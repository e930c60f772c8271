# Annotate the workload; offhours finds its KEDA ScaledObject, and pauses it at
# stop-replicas for the night.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
spec:
  selector:
    matchLabels: {app: consumer}
  template:
    metadata:
      labels: {app: consumer}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 100m, memory: 64Mi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: consumer
spec:
  scaleTargetRef: {name: consumer}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: {value: "70"}
