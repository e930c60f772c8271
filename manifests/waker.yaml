# Generated from the offhours Helm chart by `make manifests`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: offhours-waker
  namespace: "offhours"
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: waker
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: offhours
      app.kubernetes.io/component: waker
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: offhours-waker
  namespace: "offhours"
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: waker
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-waker
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-routing
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch, create, update, delete]
  # OpenShift asks for this before a slice may name the address of a Pod.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices/restricted]
    verbs: [create]
  # While a visitor waits, the Pods of what is starting show whether it is failing.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # These are read only once offhours/wake-on is "*" somewhere.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [list, watch]
  # The waker's role owns the slices, so that they go when the waker is turned off.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [offhours-waker]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-waker
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: offhours-waker
subjects:
  - kind: ServiceAccount
    name: offhours-waker
    namespace: offhours
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-routing
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: offhours-routing
subjects:
  - kind: ServiceAccount
    name: offhours
    namespace: offhours
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-waker-reports
  namespace: offhours
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-routing-reports
  namespace: offhours
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-waker-reports
  namespace: offhours
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: offhours-waker-reports
subjects:
  - kind: ServiceAccount
    name: offhours-waker
    namespace: offhours
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: waker
    app.kubernetes.io/name: offhours
  name: offhours-routing-reports
  namespace: offhours
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: offhours-routing-reports
subjects:
  - kind: ServiceAccount
    name: offhours
    namespace: offhours
---
# The controller finds the ready wakers through this Service's endpoints.
apiVersion: v1
kind: Service
metadata:
  name: offhours-waker
  namespace: "offhours"
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: waker
spec:
  selector:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: waker
  ports:
    - name: metrics
      port: 19780
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: offhours-waker
  namespace: "offhours"
  labels:
    app.kubernetes.io/name: offhours
    app.kubernetes.io/component: waker
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: offhours
      app.kubernetes.io/component: waker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: waker
        app.kubernetes.io/name: offhours
    spec:
      serviceAccountName: offhours-waker
      # A request is held for up to two minutes, also by a waker that is leaving.
      terminationGracePeriodSeconds: 130
      # Service links would add OFFHOURS_… variables, which are read as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: offhours
              app.kubernetes.io/component: waker
      containers:
        - name: waker
          args:
            - waker
            - --bind-address=0.0.0.0
            - --metrics-bind-address=:19780
            - --health-probe-bind-address=:19781
          image: "localhost/offhours:dev"
          imagePullPolicy: IfNotPresent
          env:
            - name: OFFHOURS_CONTROLLER_NAMESPACE
              valueFrom:
                fieldRef:
                  apiVersion: v1
                  fieldPath: metadata.namespace
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
                  divisor: "1"
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          ports:
            - name: metrics
              containerPort: 19780
            - name: health
              containerPort: 19781
          # A waker is in the path just when many Pods start beside it. A slow answer must not take it out, or restart it.
          startupProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
