"""Kafka as a source."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, field_validator

from monitor.config.section import Section


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _existing(path: Path, info: ValidationInfo) -> Path:
    path = Path((info.context or {}).get("folder", ""), path)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _address(text: str) -> str:
    host, colon, port = text.rpartition(":")
    if not text or "/" in text or (colon and not (host and port.isdecimal() and int(port) < 2**16)):
        raise ValueError("expected host:port, as in kafka:9092")
    return text


File = Annotated[Path, AfterValidator(_existing)]
Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class KafkaTls(Section):
    ca_file: File | None = None
    """The authority that signed the brokers' certificates, if the system does not trust it."""
    cert_file: File | None = None
    """The client's certificate, for mutual TLS."""
    key_file: File | None = None
    """That certificate's private key, if it is in a file of its own."""


class KafkaSasl(Section):
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """The SASL mechanism that the brokers use."""
    username: str
    """The user, or the API key."""
    password: SecretStr
    """The password, or the API secret."""


class KafkaConfig(Section):
    bootstrap_servers: Annotated[
        tuple[Annotated[str, AfterValidator(_address)], ...], BeforeValidator(_split), Field(min_length=1)
    ]
    """Brokers, each as `host:port`."""
    topics: Annotated[tuple[Topic, ...], BeforeValidator(_split), Field(min_length=1)] = ("otlp_spans",)
    """The topics to read. Each may hold OTLP traces or logs, in protobuf or JSON, and turn, conversation or feedback
    records.
    """
    group: str = Field("turnwatch", min_length=1)
    """The consumer group. All processes that share a store must use the same one."""
    start_from: Literal["earliest", "latest"] = "earliest"
    """Where a group that has no offsets yet starts."""
    tls: KafkaTls | None = None
    """`true` to use TLS with the system's certificate authorities, or the certificate files to use."""
    sasl: KafkaSasl | None = None
    """Credentials for the brokers."""
    session_timeout_seconds: float = Field(30, ge=3)
    """How long the group waits before it gives a silent process's partitions to another."""

    @field_validator("tls", mode="before")
    @classmethod
    def _as_switch(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value
