# The Deployments, one for each egress IP, come from generate_fetchers.py.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fetcher
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fetcher
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: fetcher}
