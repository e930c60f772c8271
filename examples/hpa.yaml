# Annotate the workload; offhours finds its HorizontalPodAutoscaler. At night the
# minimum is lowered to 1, and load can still add replicas. By day it is 3 again.
# Without stop-replicas the workload goes to 0, and the autoscaler is untouched.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
    offhours/stop-replicas: "1"
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 100m, memory: 64Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: search
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  minReplicas: 3
  maxReplicas: 10
