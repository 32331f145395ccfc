# A Prometheus without the operator can load this file as it is. No rule depends on the labels of a scrape.
groups:
  - name: sless
    rules:
      - alert: SlessServerDown
        # Every server competes for this Lease.
        expr: absent(sless_leader{lease="sless-schedules"})
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No sless server is scraped.
          description: Functions may not answer. See the pods of the Deployment sless-server, and their logs.

      - alert: SlessOperatorDown
        expr: absent(sless_leader{lease="sless-operator"})
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No sless operator is scraped.
          description: Deploys, cron triggers, jobs and queues of the sless API stand still. See the pods of the Deployment sless-operator.

      - alert: SlessNoLeader
        expr: max by (lease) (sless_leader) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No replica holds the Lease {{ $labels.lease }}.
          description: The leader's work stands still. Look for "Could not lead" in the logs, and run sless doctor.

      - alert: SlessLeaderFlapping
        expr: sum by (lease) (changes(sless_leader[30m])) > 8
        labels: { severity: warning }
        annotations:
          summary: The Lease {{ $labels.lease }} keeps changing hands.
          description: Each change cuts off scheduled calls and jobs. The API server may be slow, or the pods short of processor time.

      - alert: SlessDatabaseDown
        expr: min(sless_dependency_up{dependency="database"}) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: A replica cannot use the database.
          description: Calls go on, but logs, history and async calls fail, and usage is lost if that replica ends. Run sless doctor.

      - alert: SlessBrokerDown
        expr: min(sless_dependency_up{dependency="broker"}) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: A replica cannot reach RabbitMQ.
          description: New messages and async calls are refused, and stored ones wait. Run sless doctor.

      - alert: SlessCallsUnanswered
        expr: |
          sum(rate(sless_unanswered_calls_total[5m])) / sum(rate(sless_calls_total[5m])) > 0.05
          and sum(increase(sless_unanswered_calls_total[5m])) >= 10
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls get no answer from any instance."
          description: Instances crash or cannot be reached. See the nodes, and Fission's router and executor if you use them.

      - alert: SlessCallsFailing
        expr: |
          sum(rate(sless_calls_total{status="5xx"}[5m])) / sum(rate(sless_calls_total[5m])) > 0.25
          and sum(increase(sless_calls_total{status="5xx"}[5m])) >= 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls end with a 5xx status."
          description: That includes tenants' own errors. sless usage shows whether they are one tenant's.

      - alert: SlessCallsWaiting
        expr: |
          (sum(rate(sless_call_wait_seconds_count[5m])) - sum(rate(sless_call_wait_seconds_bucket{le="2.5"}[5m])))
            / sum(rate(sless_calls_total[5m])) > 0.1
          and sum(increase(sless_call_wait_seconds_count[5m])) >= 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls wait more than 2.5 s for an instance."
          description: Pods may be pending or slow to start, or a busy function may be at its max_scale.

      - alert: SlessCallsSlow
        expr: |
          histogram_quantile(0.5, sum by (le) (rate(sless_call_duration_seconds_bucket[5m]))) > 2.5
          and sum(increase(sless_calls_total[5m])) >= 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Half of all calls take more than {{ $value | humanizeDuration }}.
          description: The nodes or the servers may be overloaded, unless one tenant makes many long calls.

      - alert: SlessBuildsFailing
        # Every replica sees every build.
        expr: |
          max(increase(sless_builds_total{result="failed"}[30m])) >= 5
          and max(increase(sless_builds_total{result="succeeded"}[30m])) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Builds fail, and none has succeeded for half an hour.
          description: The package index, the registry or the builders' images may be out of reach. Run sless doctor.

      - alert: SlessBuildsInterrupted
        expr: max(increase(sless_builds_total{result="interrupted"}[30m])) >= 5
        labels: { severity: warning }
        annotations:
          summary: Outages or evictions keep breaking builds.
          description: See the events of the build namespace, the registry and the bucket.

      - alert: SlessBuildsWaiting
        expr: sum(sless_builds_waiting) + max(sless_packages{phase="pending"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Builds have been waiting to start for half an hour.
          description: Raise SLESS_BUILD_CONCURRENCY, or see Fission's buildermgr and the builders' pods.

      - alert: SlessDeliveriesFailing
        expr: |
          sum(rate(sless_calls_total{trigger=~"queue|async", status="5xx"}[15m]))
            / sum(rate(sless_calls_total{trigger=~"queue|async"}[15m])) > 0.5
          and sum(increase(sless_calls_total{trigger=~"queue|async", status="5xx"}[15m])) >= 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of messages and async calls fail."
          description: They are retried, and then become dead letters, which fill their queues.

      - alert: SlessSchedulesMissed
        # The leader that notes a miss has often just started, so its first sample counts too.
        expr: |
          sum(increase(sless_skipped_runs_total{cause="platform"}[15m])) > 0
          or sum(sless_skipped_runs_total{cause="platform"} unless sless_skipped_runs_total offset 15m) > 0
        labels: { severity: warning }
        annotations:
          summary: Scheduled runs were missed or cut off through the platform's fault.
          description: No leader ran at their time, or it ended during the call. Each is in its function's history.
