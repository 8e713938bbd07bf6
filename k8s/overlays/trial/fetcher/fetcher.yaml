# An ordinary pod, with no egress IP of its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fetcher}
    spec:
      serviceAccountName: fetcher
      # By default, each site's name would first be tried under every domain of the cluster.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: service
          args: [fetcher, "--listen=0.0.0.0:7700", "--health=0.0.0.0:7702", "--metrics=0.0.0.0:7703"]
          ports:
            - {name: grpc, containerPort: 7700}
            - {name: health, containerPort: 7702}
            - {name: metrics, containerPort: 7703}
          startupProbe: {grpc: {port: 7702}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7702}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7702}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
