"""The Langfuse project that Turnwatch reads from and writes to."""

from pydantic import SecretStr

from monitor.config.section import Section


class LangfuseConfig(Section):
    base_url: str
    """The Langfuse server."""
    public_key: str
    """The project's public key."""
    secret_key: SecretStr
    """The project's secret key."""
