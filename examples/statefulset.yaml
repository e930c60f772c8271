# A StatefulSet sleeps like a Deployment, and keeps its volumes.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
spec:
  replicas: 1
  serviceName: cache
  persistentVolumeClaimRetentionPolicy:
    # The default. With Delete, sleep would lose the data, so offhours refuses.
    whenScaled: Retain
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
        - name: redis
          image: redis:8
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
