apiVersion: v1
kind: ServiceAccount
metadata:
  name: console
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: console
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: console}
  template:
    metadata:
      labels: {app.kubernetes.io/name: console}
    spec:
      serviceAccountName: console
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: console}
      containers:
        - name: service
          args: [console, "--listen=0.0.0.0:7701", "--health=0.0.0.0:7702", "--metrics=0.0.0.0:7703"]
          ports:
            - {name: http, containerPort: 7701}
            - {name: health, containerPort: 7702}
            - {name: metrics, containerPort: 7703}
          startupProbe: {grpc: {port: 7702}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7702}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7702}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: console
spec:
  selector: {app.kubernetes.io/name: console}
  ports:
    - {name: http, port: 7701}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: console
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: console}
