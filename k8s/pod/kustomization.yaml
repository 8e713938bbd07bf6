# What every Fyke pod has in common. The base and each folder of fetchers include it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs: {app.kubernetes.io/part-of: fyke}
    includeTemplates: true
patches:
  - path: deployment.yaml
    target: {kind: Deployment}
