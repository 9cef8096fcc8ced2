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
