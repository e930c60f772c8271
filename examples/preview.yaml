# A preview environment that is asleep unless someone uses it. A request to the
# Service "web" wakes the database and then the app, for an hour.
# It needs the waker: kubectl apply -f manifests/waker.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: preview-42
  annotations:
    offhours/hours: on-demand
    offhours/wake-on: web
    offhours/wake-for: 1h
    offhours/wake-ignore: /healthz
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: preview-42
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
  namespace: preview-42
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - {name: valkey, image: valkey/valkey}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: preview-42
  annotations:
    offhours/after: deployment/db
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: nginx, image: nginx}
