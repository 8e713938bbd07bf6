global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: fyke
    # Holds FYKE_METRICS_TOKEN, or FYKE_TOKEN where that is not set.
    authorization:
      credentials_file: fyke-token
    consul_sd_configs:
      - server: 127.0.0.1:8500
        tags: [fyke]
        refresh_interval: 5s
    relabel_configs:
      - source_labels: [__meta_consul_service_metadata_metrics]
        regex: .+
        action: keep
      - source_labels: [__meta_consul_service_metadata_metrics]
        target_label: __address__
      - source_labels: [__meta_consul_service]
        regex: fyke-(.+)
        target_label: component
      - source_labels: [__meta_consul_service_metadata_egress]
        target_label: egress
