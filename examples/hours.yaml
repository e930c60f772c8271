# shop is awake from 08:00 to 20:00 on weekdays, Tokyo time. It sleeps at 0
# replicas, and wakes with the count that it had.
#
# Applied outside those hours, it stays awake for an hour first (offhours/grace).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 100m, memory: 64Mi}
