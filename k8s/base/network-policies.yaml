# Fetchers on the host's network are outside these policies; the token guards them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: fyke}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: fyke}
        - namespaceSelector:
            matchLabels: {fyke/client: "true"}
      ports: [{port: grpc}]
    - from:
        - namespaceSelector:
            matchLabels: {fyke/client: "true"}
      ports: [{port: http}]
    - from:
        - namespaceSelector:
            matchLabels: {fyke/monitoring: "true"}
      ports: [{port: metrics}]
    - ports: [{port: health}]
---
# Fetchers call from their nodes' addresses. Narrow this to the nodes' network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-fetchers
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [extractor, cookies]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - ipBlock: {cidr: 10.0.0.0/8}
        - ipBlock: {cidr: 172.16.0.0/12}
        - ipBlock: {cidr: 192.168.0.0/16}
      ports: [{port: grpc}]
---
# The services that parse what sites send can reach only their peers, Consul and DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: parsers
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [extractor, urlgen]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: fyke}
    - ports:
        - {port: 8500}
        - {port: 8501}
        - {port: 53}
        - {port: 53, protocol: UDP}
