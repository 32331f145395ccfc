groups:
  - name: sless
    rules:
      # This goes by a time, so it also sees a function that was deployed and failed between two scrapes.
      - alert: FunctionFailed
        expr: time() - sless_function_last_error_timestamp_seconds < 300
        labels: { severity: warning }
        annotations:
          summary: A call of {{ $labels.function }} failed in the last five minutes.
          description: Run `sless logs {{ $labels.function }} --failed`.

      - alert: FunctionErrorRateHigh
        expr: rate(sless_function_errors_total[5m]) / rate(sless_function_calls_total[5m]) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.function }} fail."
          description: Run `sless logs {{ $labels.function }} --failed`.

      - alert: FunctionSlow
        expr: histogram_quantile(0.95, rate(sless_function_duration_seconds_bucket[10m])) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One call in twenty of {{ $labels.function }} takes over {{ $value | humanizeDuration }}.

      - alert: DeadLetters
        expr: sless_queue_messages{state="dead"} > 0
        labels: { severity: warning }
        annotations:
          summary: The queue {{ $labels.queue }} has {{ $value }} dead letters.

      - alert: ScheduledRunFailed
        expr: sless_function_last_scheduled_timestamp_seconds > sless_function_last_scheduled_success_timestamp_seconds
        labels: { severity: critical }
        annotations:
          summary: The latest scheduled run of {{ $labels.function }} failed or was skipped.
          description: Run `sless logs {{ $labels.function }} --failed`.

      # Copy this for each schedule that matters, with its function and a little more than its period.
      - alert: NightlyRunMissing
        expr: time() - sless_function_last_scheduled_success_timestamp_seconds{function="nightly"} > 26 * 3600
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.function }} has not succeeded for over a day."

      - alert: MetricsMissing
        expr: up{job="sless"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: sless cannot be scraped, so no other alert can fire. Its key may have expired.
