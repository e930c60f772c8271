# A CronJob is suspended while it sleeps. Night jobs are often meant, so it needs
# annotations of its own, or offhours/kinds on its Namespace.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync
  annotations:
    offhours/hours: Mon-Fri 08:00-20:00
    offhours/timezone: Asia/Tokyo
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
