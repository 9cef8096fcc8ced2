"""Turns, as they are read back."""

from typing import Annotated

from pydantic import ConfigDict

from judges.turn import Turn
from monitor.web.replies.base import Number, Reply, Share, one_of

Status = Annotated[str, one_of("pass", "fail", "skipped", "error")]


class StepVerdictRecord(Reply):
    """A judge's verdict on one tool call or document."""

    name: str
    """The tool's name, or the document's id."""
    status: Status
    reason: str
    index: int
    """Its position in the turn's `tool_calls` or `documents`, from 0."""
    value: Number | str | None


class VerdictRecord(Reply):
    """One judge's decision on the turn."""

    judge: str
    version: str
    status: Status
    """`skipped` means that the judge does not apply, and `error` that it could not decide."""
    reason: str
    probability: Share
    """The chance that the judge had of reading this turn. Its inverse is the verdict's weight."""
    value: Number | str | None
    """The score or choice, if the judge gives one."""
    steps: list[StepVerdictRecord]
    """For a judge of tool calls or documents, its verdict on each."""
    scope: str
    """What the judge reads, such as `turn`, `tool_call` or `document`."""
    title: str
    """The judge's readable name."""
    failure_phrase: str
    """What to say of a turn that it failed."""
    retired: bool
    """Another version of the judge has replaced this one."""
    superseded: bool
    """A version that was used later has passed or failed this turn, so this verdict no longer counts."""


class TurnRecord(Turn):
    """A turn after scrubbing, with what was found out about it."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True, defer_build=True)

    expired: bool
    """Its text was deleted because of its age."""
    signals: list[str]
    """The signs of trouble in the conversation, such as `rephrase`."""
    evidence: dict[str, str]
    """For each signal, what showed it."""
    failure_modes: list[str]
    """The ids of its failure modes."""
    verdicts: list[VerdictRecord]
    pending: list[str]
    """The judges that it still waits for."""
