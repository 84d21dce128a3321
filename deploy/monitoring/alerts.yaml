# A Prometheus rule file. For the Prometheus Operator, it is the `spec` of a PrometheusRule.
# Every API replica reports the same backlogs, so those are combined with `max`.
groups:
  - name: outfall
    rules:
      - alert: OutfallNotReporting
        expr: absent(outfall_consumer_lag_events)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Outfall API replica is being scraped with a working database.
          description: Check the API's pods and Postgres. Tenants' pods keep running meanwhile.

      - alert: OutfallRecoveryNeeded
        expr: max(outfall_notices{about="recovery"}) > 0
        labels: { severity: critical }
        annotations:
          summary: Postgres failed over or was recovered to a point in time, and may have lost changes.
          description: Revoked tokens and deleted scopes may be back. Run `outfall recover`, which ends this alert.

      - alert: OutfallConsumerLagging
        expr: max by (consumer) (outfall_consumer_lag_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} is more than 5 minutes behind the log."
          description: Saves are accepted but not applied. Check that service's pods, and Kafka.

      - alert: OutfallStreamParked
        expr: max by (consumer) (outfall_consumer_parked_streams) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.consumer }} keeps failing on an event."
          description: That tenant's later changes wait behind it. `outfall status` names it and the cause.

      - alert: OutfallTasksFailing
        expr: sum by (service) (rate(outfall_task_failures_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.service }} keeps failing to deal with a workload."
          description: Often a namespace without Outfall's role bindings. `outfall status` has the cause.

      # `increase` misses what a process counts before its first scrape, so a young one's whole count is taken.
      - alert: OutfallRestartsFailed
        expr: >-
          sum by (action) (
            (outfall_attempts_total{stage="failed"} > 0 and on (job, instance) time() - process_start_time_seconds < 900)
            or increase(outfall_attempts_total{stage="failed"}[15m])
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: "A {{ $labels.action }} has failed."
          description: "`outfall status` lists the workloads, and any rollout that halted."

      - alert: OutfallSlowToRestart
        expr: histogram_quantile(0.5, sum by (le) (rate(outfall_change_to_restart_seconds_bucket[30m]))) > 300
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Half of all restarts begin more than 5 minutes after their change.
          description: A large rollout does this. If none is running, look at lag and OUTFALL_MAX_RESTARTS.
