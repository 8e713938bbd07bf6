# A cluster with its own Consul agents and PostgreSQL. Copy this folder and edit it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fyke
resources:
  - namespace.yaml
  - ../../base
  - fetchers
images:
  - {name: fyke, newName: registry.example.com/fyke}
secretGenerator:
  # FYKE_TOKEN and FYKE_DATABASE; optionally FYKE_CONSUL_TOKEN and FYKE_METRICS_TOKEN.
  - name: fyke
    envs: [secrets.env]
configMapGenerator:
  - name: fyke-settings
    behavior: merge
    literals:
      - FYKE_ALLOW_OUTPUT=s3://example-bucket/fyke/
      - FYKE_CONSOLE_HOST=fyke.example.com
patches:
  - target: {kind: NetworkPolicy, name: from-fetchers}
    patch: |
      - op: replace
        path: /spec/ingress/0/from
        value: [{ipBlock: {cidr: 10.0.0.0/24}}]
