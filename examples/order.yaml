# The frontend wakes once the backend is ready, and the backend sleeps once the
# frontend's pods are gone. Waking the frontend by hand wakes both.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backend
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
spec:
  replicas: 2
  selector:
    matchLabels: {app: backend}
  template:
    metadata:
      labels: {app: backend}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: frontend
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
    offhours/after: deployment/backend
spec:
  replicas: 2
  selector:
    matchLabels: {app: frontend}
  template:
    metadata:
      labels: {app: frontend}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
