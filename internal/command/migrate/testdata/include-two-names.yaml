# kube-green joins the two names with AND, so they match no StatefulSet, and it puts every Deployment to sleep.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: front
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec: {containers: [{name: app, image: example.invalid/app}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue-a
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: queue-a}}
  template:
    metadata: {labels: {app: queue-a}}
    spec: {containers: [{name: app, image: example.invalid/app}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue-b
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: queue-b}}
  template:
    metadata: {labels: {app: queue-b}}
    spec: {containers: [{name: app, image: example.invalid/app}]}
---
apiVersion: kube-green.com/v1alpha1
kind: SleepInfo
metadata: {name: nights, namespace: shop}
spec:
  weekdays: "1-5"
  wakeUpAt: "07:00"
  sleepAt: "19:00"
  timeZone: UTC
  includeRef:
    - {apiVersion: apps/v1, kind: StatefulSet, name: queue-a}
    - {apiVersion: apps/v1, kind: StatefulSet, name: queue-b}
