# Needs a Secret named fyke, a Consul agent on each node, and fetchers: see the overlays.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - console.yaml
  - cookies.yaml
  - coordinator.yaml
  - extractor.yaml
  - fetcher.yaml
  - urlgen.yaml
  - network-policies.yaml
components:
  - ../pod
configMapGenerator:
  - name: fyke-settings
    literals:
      - FYKE_LOG_FORMAT=json
      # The agent on the pod's own node. Fyke fills in the variable.
      - FYKE_CONSUL=http://${NODE_IP}:8500
patches:
  # The values of {secret.NAME}, as FYKE_SECRET_NAME. Only the coordinator has them.
  - target: {kind: Deployment, name: coordinator}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: {secretRef: {name: fyke-job-secrets, optional: true}}
