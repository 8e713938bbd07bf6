groups:
  - name: fyke-services
    rules:
      - alert: FykeNoCoordinator
        expr: absent(fyke_serving{service="coordinator"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No coordinator is serving, so no job makes progress.
      - alert: FykeServiceMissing
        expr: |
          max by (service) (fyke_peers{state="healthy"}) == 0
          unless on (service) fyke_serving == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.service }} is healthy.
      - alert: FykeProcessDown
        expr: up{job="fyke"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.component }} at {{ $labels.instance }} does not answer.
      - alert: FykeOutOfConsul
        expr: fyke_consul_registered == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not registered, and works on its last known peers."
      - alert: FykeCallsFailing
        expr: |
          sum by (service) (rate(fyke_rpc_total{code=~"UNKNOWN|UNAVAILABLE"}[5m]))
          / sum by (service) (rate(fyke_rpc_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to the {{ $labels.service }} fail."
      - alert: FykeOverloaded
        expr: sum by (service) (rate(fyke_rpc_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.service }} refuses calls for lack of room.
      - alert: FykeCommitsSlow
        expr: |
          histogram_quantile(0.95, sum by (le) (rate(fyke_coordinator_commit_seconds_bucket[5m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The database takes {{ $value | humanizeDuration }} to commit.
      - alert: FykeEgressFailing
        expr: |
          sum by (egress) (rate(fyke_fetcher_requests_total{result!~"2xx|3xx"}[10m]))
          / sum by (egress) (rate(fyke_fetcher_requests_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most requests from {{ or $labels.egress "the default address" }} fail.

  - name: fyke-jobs
    rules:
      - alert: FykeRunStalled
        expr: |
          time() - max by (job_name) (fyke_run_updated_timestamp_seconds) > 900
          and on (job_name) fyke_run_state{state=~"running|exporting"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has committed nothing for 15 minutes."
      - alert: FykeRunObstructed
        expr: max by (job_name) (fyke_run_obstructed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Something holds {{ $labels.job_name }} up; fyke status says what.
      - alert: FykeScheduleStopped
        expr: |
          max by (job_name) (fyke_schedule_overdue_seconds) > 0
          and on (job_name) fyke_run_obstructed == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} is missing its scheduled runs; fyke status says what holds it up."
      - alert: FykeRunLosses
        expr: max by (job_name) (fyke_run_losses) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} lost more than it tolerates."
      - alert: FykeRunHeld
        expr: max by (job_name) (fyke_run_held) == 1
        labels: {severity: critical}
        annotations:
          summary: The latest run of {{ $labels.job_name }} is held, and was not published. `fyke status` says why.
      - alert: FykeDrift
        expr: max by (job_name, table, field) (fyke_drift) == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            In {{ $labels.job_name }}, {{ or $labels.field "the size" }} of {{ $labels.table }}
            has collapsed against earlier runs.
