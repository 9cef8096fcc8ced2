"""Checks that the Kafka brokers answer and have the configured topics."""

from collections.abc import Iterator

from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    if not (config := monitor.config.kafka):
        return
    from kafka.errors import KafkaError

    from monitor.ingest.kafka.client import connect, explain

    try:
        with connect(config) as client:
            known = client.topics()
    except (KafkaError, OSError) as error:
        yield Finding("problem", "Kafka", explain(config, error))
        return
    for topic in config.topics:
        if topic in known:
            yield Finding("ok", "Kafka", f"the brokers have the topic {topic}")
        else:
            yield Finding("warning", "Kafka", f"there is no topic {topic}, or this user may not see it")
