"""When to alert, and whom."""

from typing import Annotated

from pydantic import AnyHttpUrl, Field, PositiveFloat, Secret

from monitor.config.section import Section


class ChannelConfig(Section):
    webhook: Secret[AnyHttpUrl]
    """A URL that gets each notice as JSON."""


class AlertsConfig(Section):
    channels: tuple[ChannelConfig, ...] = ()
    false_alarms_per_month: PositiveFloat = 1
    """How many false alarms you will bear, over all judges and segments."""
    min_drop: Annotated[float, Field(gt=0, lt=100)] = 3
    """The smallest fall in a pass rate that matters, in points."""
