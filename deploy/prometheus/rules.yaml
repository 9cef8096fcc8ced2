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
        expr: max by (project, environment, kind) (turnwatch_alerts_firing) > 0
        labels: {severity: warning}
        annotations:
          summary: "Turnwatch has a {{ $labels.kind }} alert for {{ $labels.project }} in {{ $labels.environment }}."

      - alert: TurnwatchBacklogStuck
        expr: max by (stage) (min_over_time(turnwatch_backlog[15m])) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work piles up before the stage {{ $labels.stage }}. Add workers, or see the status page."

      - alert: TurnwatchLosingData
        expr: >-
          max by (name) (
            increase(turnwatch_problems_total{name=~"refused_.*|unreadable_.*|failed_jobs"}[15m]) > 0
            or (
              turnwatch_problems_total{name=~"refused_.*|unreadable_.*|failed_jobs"}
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
