# A whole environment on one schedule. In the morning the database comes first,
# then the API and the worker, then the CronJob; at night the database goes last.
apiVersion: v1
kind: Namespace
metadata:
  name: staging
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
    offhours/holidays: JP
    offhours/kinds: deployment,statefulset,cronjob
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: staging
spec:
  replicas: 1
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: redis
          image: redis:8
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts:
            - {name: data, mountPath: /data}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: staging
  annotations:
    offhours/after: statefulset/db
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: api
  namespace: staging
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 10
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: staging
  annotations:
    offhours/after: statefulset/db
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          resources:
            requests: {cpu: 250m, memory: 512Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  namespace: staging
  annotations:
    offhours/after: deployment/api
spec:
  schedule: "*/15 * * * *"
  # Without a deadline, Kubernetes makes up the last missed run on waking.
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: busybox
              image: busybox:1.37
              command: [date]
