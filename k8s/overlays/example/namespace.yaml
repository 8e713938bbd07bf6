apiVersion: v1
kind: Namespace
metadata:
  name: fyke
  labels:
    # The fetchers use their nodes' network, which only this level allows.
    pod-security.kubernetes.io/enforce: privileged
