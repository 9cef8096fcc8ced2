"""Connects to the brokers."""

import ssl
from contextlib import ExitStack, closing
from typing import Any

from kafka import KafkaConsumer
from kafka.errors import KafkaError, KafkaTimeoutError, UnsupportedCodecError
from kafka.net.compat import KafkaNetClient

from monitor.config.kafka import KafkaConfig

WAIT_MS = 5000
FETCH_BYTES = 8 * 2**20


def connect(config: KafkaConfig) -> KafkaConsumer:
    """Return a consumer that has not joined its group yet. Raises KafkaError, or OSError for a bad certificate."""
    # A constructor that fails leaves its network thread running, which each retry would add to.
    with ExitStack() as on_failure:
        consumer = KafkaConsumer(
            kafka_client=lambda **options: on_failure.enter_context(closing(KafkaNetClient(**options))),
            **_options(config),
            **_security(config),
        )
        on_failure.pop_all()
    return consumer


def _options(config: KafkaConfig) -> dict[str, Any]:
    session_ms = int(config.session_timeout_seconds * 1000)
    return {
        "bootstrap_servers": list(config.bootstrap_servers),
        "bootstrap_timeout_ms": WAIT_MS,
        "client_id": "turnwatch",
        "group_id": config.group,
        "enable_auto_commit": False,
        "auto_offset_reset": config.start_from,
        "allow_auto_create_topics": False,
        "isolation_level": "read_committed",
        "session_timeout_ms": session_ms,
        "heartbeat_interval_ms": min(3000, session_ms // 3),
        # Polling goes on while a batch is stored, so a gap this long means a stuck process.
        "max_poll_interval_ms": session_ms,
        "fetch_max_bytes": FETCH_BYTES,
        "metadata_max_age_ms": 30_000,
        "reconnect_backoff_max_ms": 5000,
        # The checksum runs in pure Python, slower than the rest of ingestion. librdkafka skips it by default too.
        "check_crcs": False,
        "metrics_enabled": False,
    }


def _security(config: KafkaConfig) -> dict[str, Any]:
    options: dict[str, Any] = {"security_protocol": "SSL" if config.tls else "PLAINTEXT"}
    if config.tls:
        options["ssl_context"] = context = ssl.create_default_context(cafile=config.tls.ca_file)
        if config.tls.cert_file:
            # With no password given, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(config.tls.cert_file, config.tls.key_file, password="")
    if config.sasl:
        options |= {
            "security_protocol": f"SASL_{options['security_protocol']}",
            "sasl_mechanism": config.sasl.mechanism,
            "sasl_plain_username": config.sasl.username,
            "sasl_plain_password": config.sasl.password.get_secret_value(),
        }
    return options


def explain(config: KafkaConfig, error: Exception) -> str:
    """Return a Kafka client's error as advice for the operator."""
    if isinstance(error, KafkaTimeoutError):
        servers = ", ".join(config.bootstrap_servers)
        return f"no answer from {servers}; check that the brokers are up, and kafka.tls and kafka.sasl"
    if isinstance(error, UnsupportedCodecError):
        return "a topic is compressed with something other than gzip, snappy, lz4 or zstd"
    # Only these two are known never to quote a record.
    return str(error) if isinstance(error, KafkaError | OSError) else f"consuming failed with {type(error).__name__}"
