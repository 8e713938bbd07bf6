apiVersion: v1
kind: ServiceAccount
metadata:
  name: urlgen
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: urlgen
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: urlgen}
  template:
    metadata:
      labels: {app.kubernetes.io/name: urlgen}
    spec:
      serviceAccountName: urlgen
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: urlgen}
      containers:
        - name: service
          args: [urlgen, "--listen=0.0.0.0:7700", "--health=0.0.0.0:7702", "--metrics=0.0.0.0:7703"]
          ports:
            - {name: grpc, containerPort: 7700}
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
  name: urlgen
spec:
  selector: {app.kubernetes.io/name: urlgen}
  ports:
    - {name: grpc, port: 7700}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: urlgen
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: urlgen}
