# Asleep on Japan's public holidays, over New Year, and on a company day off.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intranet
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
    offhours/holidays: JP, 2026-12-28..2027-01-03, 2027-08-13
spec:
  replicas: 2
  selector:
    matchLabels: {app: intranet}
  template:
    metadata:
      labels: {app: intranet}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
