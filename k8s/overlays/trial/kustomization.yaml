# For trying Fyke on any cluster: it brings one Consul, one PostgreSQL and one fetcher.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fyke-trial
resources:
  - namespace.yaml
  - ../../base
  - fetcher
  - consul.yaml
  - postgres.yaml
secretGenerator:
  # FYKE_TOKEN, POSTGRES_PASSWORD, and FYKE_DATABASE=postgresql://fyke:PASSWORD@postgres/fyke.
  - name: fyke
    envs: [secrets.env]
configMapGenerator:
  - name: fyke-settings
    behavior: merge
    literals:
      - FYKE_CONSUL=http://consul:8500
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/part-of=fyke}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: every-deployment
      spec:
        template:
          spec:
            containers:
              - name: service
                resources:
                  requests: {cpu: 100m}
