# An override beats the schedule until its instant, and then counts as absent.
# `kubectl offhours wake` and `sleep` write these for you.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: release-candidate
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
    # Without an offset, it is read in the schedule's zone.
    offhours/awake-until: "2027-01-15T23:30:00"
spec:
  replicas: 2
  selector:
    matchLabels: {app: release-candidate}
  template:
    metadata:
      labels: {app: release-candidate}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: load-generator
  annotations:
    # An override needs no schedule.
    offhours/asleep-until: "2027-02-01T09:00:00+09:00"
spec:
  replicas: 2
  selector:
    matchLabels: {app: load-generator}
  template:
    metadata:
      labels: {app: load-generator}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
