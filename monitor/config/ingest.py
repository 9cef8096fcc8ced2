"""How traces come in and become turns."""

from pydantic import NonNegativeFloat

from monitor.config.section import Section


class IngestConfig(Section):
    settle_seconds: NonNegativeFloat = 2
    """How long a trace waits for more spans after its root has arrived."""
    settle_seconds_without_root: NonNegativeFloat = 60
    """How long a trace with no root must be quiet before it counts as a partial turn."""
