# promtool test rules deploy/prometheus/rules.test.yaml
rule_files: [rules.yaml]
tests:
  - name: two replicas do not double the lag
    interval: 1m
    input_series:
      - {series: 'turnwatch_kafka_lag{instance="a", topic="near", partition="0"}', values: 600x20}
      - {series: 'turnwatch_kafka_lag{instance="b", topic="near", partition="0"}', values: 600x20}
      - {series: 'turnwatch_kafka_lag{instance="a", topic="far", partition="0"}', values: 600x20}
      - {series: 'turnwatch_kafka_lag{instance="a", topic="far", partition="1"}', values: 600x20}
    alert_rule_test:
      - alertname: TurnwatchKafkaLag
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, topic: far}
            exp_annotations: {summary: "Turnwatch is over 1,000 records behind on far. Add workers."}

  - name: the first problem of a kind fires, and an old one on a new replica does not
    interval: 1m
    input_series:
      - {series: 'turnwatch_turns_total{instance="a"}', values: 1x30}
      - {series: 'turnwatch_problems_total{instance="a", name="failed_jobs"}', values: _x24 1x5}
      - {series: 'turnwatch_problems_total{instance="a", name="refused_items"}', values: 7x30}
      - {series: 'turnwatch_problems_total{instance="new", name="refused_items"}', values: _x24 7x5}
    alert_rule_test:
      - alertname: TurnwatchLosingData
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: warning, name: failed_jobs}
            exp_annotations: {summary: Turnwatch counts new failed_jobs. The status page has the cause.}

  - name: one live replica is enough
    interval: 1m
    input_series:
      - {series: 'up{job="turnwatch", instance="a"}', values: 0x20}
      - {series: 'up{job="turnwatch", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: TurnwatchDown, eval_time: 9m}
      - alertname: TurnwatchDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Turnwatch server answers, so nothing watches quality."}

  - name: TurnwatchStoreNotReady fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_store_ready{instance="a"}', values: 1x9 0x50}
    alert_rule_test:
      - {alertname: TurnwatchStoreNotReady, eval_time: 10m}
      - alertname: TurnwatchStoreNotReady
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Turnwatch's database is read-only, full or damaged. The status page has the cause."

  - name: TurnwatchJobStuck fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_job_stuck{instance="a", stage="settle"}', values: 0x9 1x50}
    alert_rule_test:
      - {alertname: TurnwatchJobStuck, eval_time: 10m}
      - alertname: TurnwatchJobStuck
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, stage: settle}
            exp_annotations:
              summary: "The job settle has work, and finishes none of it."

  - name: TurnwatchJobBehind fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_job_oldest_work_seconds{instance="a", stage="settle"}', values: 60x9 1000x50}
    alert_rule_test:
      - {alertname: TurnwatchJobBehind, eval_time: 10m}
      - alertname: TurnwatchJobBehind
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, stage: settle}
            exp_annotations:
              summary: "Work has waited over 15 minutes for the job settle. Add workers."

  - name: TurnwatchWorkSetAside fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_work_set_aside{instance="a", stage="settle"}', values: 0x9 1x50}
    alert_rule_test:
      - {alertname: TurnwatchWorkSetAside, eval_time: 10m}
      - alertname: TurnwatchWorkSetAside
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, stage: settle}
            exp_annotations:
              summary: "The job settle has set aside work that keeps failing. See the status page."

  - name: TurnwatchConfigurationsDiffer fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_outdated_processes{instance="a"}', values: 0x9 1x50}
    alert_rule_test:
      - {alertname: TurnwatchConfigurationsDiffer, eval_time: 10m}
      - alertname: TurnwatchConfigurationsDiffer
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Turnwatch processes have had different configurations for longer than a deploy takes."

  - name: TurnwatchSendersDeferred fires only once the trouble has begun
    interval: 1m
    input_series:
      - {series: 'turnwatch_problems_total{instance="a", name="overloaded_requests"}', values: 3x9 4+5x50}
    alert_rule_test:
      - {alertname: TurnwatchSendersDeferred, eval_time: 10m}
      - alertname: TurnwatchSendersDeferred
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, name: overloaded_requests}
            exp_annotations:
              summary: "Turnwatch keeps turning senders away (overloaded_requests). The status page has the cause."
