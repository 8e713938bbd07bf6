apiVersion: v1
kind: ServiceAccount
metadata:
  name: extractor
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: extractor
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: extractor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: extractor}
    spec:
      serviceAccountName: extractor
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: extractor}
      containers:
        - name: service
          args: [extractor, "--listen=0.0.0.0:7700", "--health=0.0.0.0:7702", "--metrics=0.0.0.0:7703"]
          ports:
            - {name: grpc, containerPort: 7700}
            - {name: health, containerPort: 7702}
            - {name: metrics, containerPort: 7703}
          startupProbe: {grpc: {port: 7702}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7702}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7702}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: extractor
spec:
  selector: {app.kubernetes.io/name: extractor}
  ports:
    - {name: grpc, port: 7700}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: extractor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: extractor}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: extractor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: extractor}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
