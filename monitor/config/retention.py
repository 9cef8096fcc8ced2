"""How long text and turns are kept."""

from pydantic import PositiveFloat

from monitor.config.section import Section


class RetentionConfig(Section):
    text_days: PositiveFloat | None = None
    """Days from a trace's arrival until its text is deleted. Unset, text is kept."""
    turn_days: PositiveFloat | None = None
    """Days from a trace's arrival until it is deleted with its turn. Hourly rates, labelled turns, cases and failure
    modes' history remain. Unset, turns are kept."""
