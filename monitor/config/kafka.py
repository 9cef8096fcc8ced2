"""Kafka as a source."""

from monitor.config.section import Section


class KafkaConfig(Section):
    pass
