# It keeps nothing: the services register again after a restart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consul
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: consul}
  template:
    metadata:
      labels: {app.kubernetes.io/name: consul}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 100
        fsGroup: 100
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: consul
          image: hashicorp/consul:1.20
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          command: [consul, agent, -dev, -client=0.0.0.0, -log-level=info, -hcl=disable_update_check=true]
          readinessProbe:
            httpGet: {path: /v1/status/leader, port: 8500}
---
apiVersion: v1
kind: Service
metadata:
  name: consul
spec:
  selector: {app.kubernetes.io/name: consul}
  ports:
    - {port: 8500}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: consul
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: consul}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: fyke}
      ports: [{port: 8500}]
