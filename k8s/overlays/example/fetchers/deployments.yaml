# Written by k8s/generate_fetchers.py; edit the list instead.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher-203-0-113-10
spec:
  replicas: 1
  # The old pod must give up the IP and the ports first.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-10"}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-10"}
    spec:
      serviceAccountName: fetcher
      nodeSelector: {kubernetes.io/hostname: "node-a"}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # By default, each site's name would first be tried under every domain of the cluster.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: service
          args:
            - fetcher
            - --egress=203.0.113.10
            - --listen=$(NODE_IP):7710
            - --health=$(NODE_IP):7711
            - --metrics=$(NODE_IP):7712
          ports:
            - {name: grpc, containerPort: 7710}
            - {name: health, containerPort: 7711}
            - {name: metrics, containerPort: 7712}
          startupProbe: {grpc: {port: 7711}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7711}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7711}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher-203-0-113-11
spec:
  replicas: 1
  # The old pod must give up the IP and the ports first.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-11"}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-11"}
    spec:
      serviceAccountName: fetcher
      nodeSelector: {kubernetes.io/hostname: "node-a"}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # By default, each site's name would first be tried under every domain of the cluster.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: service
          args:
            - fetcher
            - --egress=203.0.113.11
            - --listen=$(NODE_IP):7713
            - --health=$(NODE_IP):7714
            - --metrics=$(NODE_IP):7715
          ports:
            - {name: grpc, containerPort: 7713}
            - {name: health, containerPort: 7714}
            - {name: metrics, containerPort: 7715}
          startupProbe: {grpc: {port: 7714}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7714}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7714}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher-203-0-113-20
spec:
  replicas: 1
  # The old pod must give up the IP and the ports first.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-20"}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fetcher, fyke/egress: "203-0-113-20"}
    spec:
      serviceAccountName: fetcher
      nodeSelector: {kubernetes.io/hostname: "node-b"}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # By default, each site's name would first be tried under every domain of the cluster.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: service
          args:
            - fetcher
            - --egress=203.0.113.20
            - --listen=$(NODE_IP):7710
            - --health=$(NODE_IP):7711
            - --metrics=$(NODE_IP):7712
          ports:
            - {name: grpc, containerPort: 7710}
            - {name: health, containerPort: 7711}
            - {name: metrics, containerPort: 7712}
          startupProbe: {grpc: {port: 7711}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {grpc: {port: 7711}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {grpc: {port: 7711}, periodSeconds: 10, timeoutSeconds: 4}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
