apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher-$slug
spec:
  replicas: 1
  # The old pod must give up the IP and the ports first.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher, fyke/egress: "$slug"}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fetcher, fyke/egress: "$slug"}
    spec:
      serviceAccountName: fetcher
      nodeSelector: {kubernetes.io/hostname: "$node"}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # By default, each site's name would first be tried under every domain of the cluster.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: service
          args:
            - fetcher
            - --egress=$ip
            - --listen=$$(NODE_IP):$grpc
            - --health=$$(NODE_IP):$health
            - --metrics=$$(NODE_IP):$metrics
          ports:
            - {name: grpc, containerPort: $grpc}
            - {name: health, containerPort: $health}
            - {name: metrics, containerPort: $metrics}
          startupProbe: {grpc: {port: $health}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: $health}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: $health}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
