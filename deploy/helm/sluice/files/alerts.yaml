# Prometheus alerting rules. docs/runbook.md says what to do about each.
# Every process reports the same figures of the database, so those are taken by `max`.
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: absent(sluice_database_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Sluice process is being scraped.

      - alert: SluiceDatabaseAway
        expr: min by (namespace) (sluice_database_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A Sluice process cannot reach the database. If none can, Sluice only adds pods and aborts.

      - alert: SluiceQueueBehind
        expr: max by (namespace, cluster) (sluice_queue_delay_seconds) > 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Rollouts wait more than a minute for a worker.

      - alert: SluiceRolloutHalted
        expr: max by (namespace, cluster) (sluice_rollouts_waiting{step="halted"}) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Sluice has stopped working on a rollout.

      - alert: SluiceReleaseStuck
        expr: max by (namespace, cluster, step) (sluice_rollouts_stuck{step!="halted"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A rollout has waited for 15 minutes, and time alone will not end the wait.

      - alert: SluiceVerificationSlow
        expr: |
          histogram_quantile(0.9, sum by (namespace, le) (
            rate(sluice_verification_lag_seconds_bucket{evidence=~"elbv2-rules|route-status"}[30m])
          )) > 120
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Routers take more than 2 minutes to apply a weight. An abort would take as long.

      - alert: SluiceAwsThrottled
        expr: |
          sum by (namespace) (rate(sluice_aws_calls_total{result="throttled"}[5m]))
            / sum by (namespace) (rate(sluice_aws_calls_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: AWS throttles more than a tenth of Sluice's calls.

      - alert: SluiceAwsFailing
        expr: |
          sum by (namespace, action) (rate(sluice_aws_calls_total{result="failed"}[5m]))
            / sum by (namespace, action) (rate(sluice_aws_calls_total[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Most of Sluice's calls of an ELBv2 action fail.

      - alert: SluiceAwsBudgetSpent
        expr: max by (namespace) (sluice_aws_waiting) > 20
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than 20 rollouts wait in line for a call to AWS.
