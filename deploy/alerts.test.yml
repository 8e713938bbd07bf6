# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a service is missing only if no process serves it
    interval: 1m
    input_series:
      - {series: 'fyke_peers{service="extractor", state="healthy"}', values: 0x5}
      - {series: 'fyke_peers{service="cookies", state="healthy"}', values: 0x5}
      - {series: 'fyke_serving{service="cookies"}', values: 1x5}
    alert_rule_test:
      - alertname: FykeServiceMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, service: extractor}
            exp_annotations: {summary: No extractor is healthy.}
  - name: one blocked egress IP is named
    interval: 1m
    input_series:
      - {series: 'fyke_fetcher_requests_total{egress="192.0.2.1", result="4xx"}', values: 0+90x30}
      - {series: 'fyke_fetcher_requests_total{egress="192.0.2.1", result="2xx"}', values: 0+10x30}
      - {series: 'fyke_fetcher_requests_total{egress="192.0.2.2", result="4xx"}', values: 0+10x30}
      - {series: 'fyke_fetcher_requests_total{egress="192.0.2.2", result="2xx"}', values: 0+90x30}
    alert_rule_test:
      - alertname: FykeEgressFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, egress: 192.0.2.1}
            exp_annotations: {summary: Most requests from 192.0.2.1 fail.}
  - name: a schedule is stopped by an obstacle, and not by a run that is only long
    interval: 1m
    input_series:
      - {series: 'fyke_schedule_overdue_seconds{job_name="shop"}', values: 0+60x5}
      - {series: 'fyke_schedule_overdue_seconds{job_name="long"}', values: 0+60x5}
      - {series: 'fyke_schedule_overdue_seconds{job_name="weekly"}', values: 0x5}
      - {series: 'fyke_run_obstructed{job_name="shop"}', values: 1x5}
      - {series: 'fyke_run_obstructed{job_name="long"}', values: 0x5}
      - {series: 'fyke_run_obstructed{job_name="weekly"}', values: 1x5}
    alert_rule_test:
      - alertname: FykeScheduleStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job_name: shop}
            exp_annotations: {summary: shop is missing its scheduled runs; fyke status says what holds it up.}
  - name: a paused run has not stalled
    interval: 1m
    input_series:
      - {series: 'fyke_run_updated_timestamp_seconds{job_name="shop"}', values: 0x30}
      - {series: 'fyke_run_updated_timestamp_seconds{job_name="news"}', values: 0x30}
      - {series: 'fyke_run_state{job_name="shop", state="running"}', values: 1x30}
      - {series: 'fyke_run_state{job_name="news", state="paused"}', values: 1x30}
    alert_rule_test:
      - alertname: FykeRunStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job_name: shop}
            exp_annotations: {summary: shop has committed nothing for 15 minutes.}
