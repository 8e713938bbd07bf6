apiVersion: v1
kind: ServiceAccount
metadata:
  name: coordinator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coordinator
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coordinator}
    spec:
      serviceAccountName: coordinator
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: coordinator}
      containers:
        - name: service
          args: [coordinator, "--listen=0.0.0.0:7700", "--health=0.0.0.0:7702", "--metrics=0.0.0.0:7703"]
          env:
            - name: FYKE_DATABASE
              valueFrom: {secretKeyRef: {name: fyke, key: FYKE_DATABASE}}
          ports:
            - {name: grpc, containerPort: 7700}
            - {name: health, containerPort: 7702}
            - {name: metrics, containerPort: 7703}
          startupProbe: {grpc: {port: 7702}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7702}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7702}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  selector: {app.kubernetes.io/name: coordinator}
  ports:
    - {name: grpc, port: 7700}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coordinator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coordinator}
