# One schedule for every Deployment and StatefulSet in a Namespace. A workload
# inherits key by key, so it annotates only what differs.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: team-a
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: late-shift
  namespace: team-a
  annotations:
    offhours/hours: Mon-Fri 08:00-23:00
spec:
  replicas: 2
  selector:
    matchLabels: {app: late-shift}
  template:
    metadata:
      labels: {app: late-shift}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
