"""What counts as a sign of trouble."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from judges.turn import Names
from monitor.config.section import Section

Meaning = Literal["thumbs", "resolved", "converted", "copied", "escalated", "nothing"]
Values = Annotated[tuple[bool | float | str, ...], BeforeValidator(lambda x: x if isinstance(x, list | tuple) else [x])]


def _meaning_alone(given: Any) -> Any:
    return {"means": given} if isinstance(given, str) else given


class FeedbackConfig(Section):
    """How to read the feedback of one name."""

    means: Meaning = "thumbs"
    """What this feedback means. `nothing` makes Turnwatch ignore a name that it would otherwise recognise."""
    positive: Values | None = None
    """The values that mean a thumb up, or "it happened". If you give neither list, the usual values are recognised."""
    negative: Values | None = None
    """The values for a thumb down, or for "it did not happen"."""


class SignalsConfig(Section):
    handoff_tools: Names = ()
    """Tools that pass the conversation to a person, besides names such as `transfer_to_human`. `*` is a wildcard."""
    handoff_spans: Names = ()
    """Names of spans that mean that the conversation was passed to a person. `*` is a wildcard."""
    handoff_phrases: Names = ()
    """Words with which your assistant announces a handoff, besides the usual ones. Case and punctuation are ignored."""
    feedback: dict[str, Annotated[FeedbackConfig, BeforeValidator(_meaning_alone)]] = Field(default_factory=dict)
    """Your own feedback by name, as in `csat: {negative: [1, 2], positive: [4, 5]}` or `paid: converted`."""
    abandoned_after_minutes: Annotated[float, Field(gt=0, le=525_600)] = 30
    """How long a session must be quiet before the user counts as having left. It is measured from the last turn's own
    time.
    """
    model: str | None = None
    """The name of one of `models`. Within the budget, it decides whether the user asked the same thing again, when the
    rules are unsure or the previous answer failed.
    """
