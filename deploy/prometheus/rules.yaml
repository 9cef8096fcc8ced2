# Every replica reports the whole store, so these take max() and never sum() over instances.
groups:
  - name: turnwatch
    rules:
      - alert: TurnwatchDown
        expr: absent(up{job="turnwatch"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Turnwatch server answers, so nothing watches quality.

      - alert: TurnwatchQualityAlert
        expr: max by (project, environment, kind) (turnwatch_alerts_firing{kind!="monitor"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch has a {{ $labels.kind }} alert for {{ $labels.project }} in {{ $labels.environment }}."

      - alert: TurnwatchStoreNotReady
        expr: min(turnwatch_store_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Turnwatch's database is read-only, full or damaged. The status page has the cause."

      - alert: TurnwatchJobStuck
        expr: max by (stage) (turnwatch_job_stuck) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The job {{ $labels.stage }} has work, and finishes none of it."

      - alert: TurnwatchJobBehind
        expr: max by (stage) (turnwatch_job_oldest_work_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work has waited over 15 minutes for the job {{ $labels.stage }}. Add workers."

      - alert: TurnwatchWorkSetAside
        expr: max by (stage) (turnwatch_work_set_aside) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The job {{ $labels.stage }} has set aside work that keeps failing. See the status page."

      - alert: TurnwatchConfigurationsDiffer
        expr: max(turnwatch_outdated_processes) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch processes have had different configurations for longer than a deploy takes."

      - alert: TurnwatchSendersDeferred
        expr: >-
          max by (name) (increase(turnwatch_problems_total{name=~"deferred_.*|overloaded_requests|slow_requests"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch keeps turning senders away ({{ $labels.name }}). The status page has the cause."

      - alert: TurnwatchBacklogStuck
        expr: max by (stage) (min_over_time(turnwatch_backlog[15m])) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work piles up before the stage {{ $labels.stage }}. Add workers, or see the status page."

      - alert: TurnwatchLosingData
        expr: >-
          max by (name) (
            increase(turnwatch_problems_total{name=~"refused_.*|unreadable_.*|failed_jobs|failed_requests|stopped_checks"}[15m]) > 0
            or (
              turnwatch_problems_total{name=~"refused_.*|unreadable_.*|failed_jobs|failed_requests|stopped_checks"}
              unless turnwatch_problems_total offset 15m
            ) and on (instance) turnwatch_turns_total offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch counts new {{ $labels.name }}. The status page has the cause."

      - alert: TurnwatchNoticesUndelivered
        expr: max by (channel) (turnwatch_notices_waiting) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Notices do not reach the channel {{ $labels.channel }}."

      - alert: TurnwatchKafkaNotConsumed
        expr: max(turnwatch_kafka_consuming) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Turnwatch is not reading from Kafka. The status page has the cause.

      - alert: TurnwatchKafkaLag
        expr: sum by (topic) (max by (topic, partition) (turnwatch_kafka_lag)) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch is over 1,000 records behind on {{ $labels.topic }}. Add workers."
