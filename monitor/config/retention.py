"""How long text is kept."""

from pydantic import PositiveFloat

from monitor.config.section import Section


class RetentionConfig(Section):
    text_days: PositiveFloat | None = None
    """Days from a trace's arrival until its text is deleted. Unset, text is kept."""
