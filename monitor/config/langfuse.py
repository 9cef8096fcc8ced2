"""The Langfuse project that Turnwatch reads from and writes to."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from judges.turn import Names, Time
from monitor.config.section import Section


class PullConfig(Section):
    since: Time | None = None
    """The date to start from. By default, a day before the first pull."""
    project: str = Field("default", min_length=1)
    """The Turnwatch project that the turns go into."""
    environments: Names = ()
    """Only these environments. By default, all but Langfuse's own, whose names start with `langfuse-`."""
    scores: Names | None = None
    """Only scores with these names become feedback. By default, all."""
    every_seconds: float = Field(60, ge=1)
    """The time between pulls."""
    overlap_minutes: float = Field(20, ge=2, le=7 * 24 * 60)
    """How long after its start a span or a score may appear in Langfuse, and still be pulled."""


class LangfuseConfig(Section):
    base_url: str
    """The Langfuse server."""
    public_key: str
    """The project's public key."""
    secret_key: SecretStr
    """The project's secret key."""
    pull: PullConfig | None = None
    """`true`, or these settings, to read traces and scores from Langfuse."""

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        # It goes into links and messages, so it must hold no password.
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError("expected an address such as https://cloud.langfuse.com")
        return url.rstrip("/")

    @field_validator("pull", mode="before")
    @classmethod
    def _as_switch(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value
