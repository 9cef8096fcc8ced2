"""Who may send and who may read."""

from typing import Annotated, Self

from pydantic import Field, IPvAnyNetwork, SecretStr, model_validator

from monitor.config.section import Section

Secret = Annotated[SecretStr, Field(min_length=1)]


class IngestToken(Section):
    token: Secret | None = None
    """Sent as `Authorization: Bearer`."""
    public_key: str | None = None
    """With `secret_key`, the pair that a Langfuse SDK sends."""
    secret_key: Secret | None = None
    """See `public_key`."""
    project: Annotated[str, Field(min_length=1)] = "default"
    """The only project that it writes to."""

    @model_validator(mode="after")
    def _is_a_token_or_a_pair(self) -> Self:
        if bool(self.token) == bool(self.secret_key) or bool(self.public_key) != bool(self.secret_key):
            raise ValueError("give either 'token', or both 'public_key' and 'secret_key'")
        return self


class ProxyConfig(Section):
    header: str
    """The header in which the proxy names the reader, such as `X-Forwarded-User`."""
    addresses: Annotated[tuple[IPvAnyNetwork, ...], Field(min_length=1)]
    """The proxy's own addresses or networks. From anywhere else the header is ignored."""


class AccessConfig(Section):
    password: Secret | None = None
    """The dashboard's login. `TURNWATCH_PASSWORD` overrides it."""
    ingest_tokens: tuple[IngestToken, ...] = ()
    """They can only send. `TURNWATCH_INGEST_TOKEN` adds one for the project `default`."""
    read_tokens: tuple[Secret, ...] = ()
    """They can only read."""
    admin_tokens: tuple[Secret, ...] = ()
    """They can do what a login can: read, label, handle alerts and erase."""
    proxy: ProxyConfig | None = None
    """A proxy that logs people in."""
    hosts: tuple[str, ...] = ()
    """Names under which the dashboard is opened, besides loopback and `public_url`."""

    @property
    def is_required(self) -> bool:
        """With any credential set, every route needs one."""
        return any((self.password, self.ingest_tokens, self.read_tokens, self.admin_tokens, self.proxy))
