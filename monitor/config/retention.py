"""How long text and turns are kept."""

from pydantic import PositiveFloat

from monitor.config.section import Section


class RetentionConfig(Section):
    text_days: PositiveFloat | None = None
    """How many days after a trace arrives its text is deleted. By default, text is kept for ever."""
    turn_days: PositiveFloat | None = None
    """How many days after a trace arrives it is deleted, together with its turn. Hourly rates, labelled turns, cases
    and the history of failure modes remain. By default, turns are kept for ever.
    """
