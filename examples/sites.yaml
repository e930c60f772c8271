# Awake while any of three sites is at work, and ready when the first arrives.
# One site's holiday drops only that site's window.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: staging
  annotations:
    offhours/hours: |
      Mon-Fri 09:00-18:00 Asia/Tokyo except JP
      Mon-Fri 08:00-19:00 Europe/Berlin except DE-BE
      Mon-Fri 08:00-17:00 America/New_York except US
    offhours/warm-up: 20m
spec:
  replicas: 2
  selector:
    matchLabels: {app: staging}
  template:
    metadata:
      labels: {app: staging}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 100m, memory: 64Mi}
