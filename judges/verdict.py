"""What a judge says about a turn, and about each of its steps."""

from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Literal

Status = Literal["pass", "fail", "skipped", "error"]
GradeValue = float | str
"""A score on a scale, or a choice."""

LONGEST_REASON = 1000
LONGEST_CHOICE = 64
# Sums of squares of weighted scores must stay finite.
LARGEST_SCORE = 1e15


@dataclass(frozen=True, slots=True)
class StepVerdict:
    """A judge's verdict on one tool call or document.

    Args:
        name: The tool's name, or the document's id.
        status: As for `Verdict`.
        reason: Why, in a sentence.
        index: The step's position in the turn's `tool_calls` or `documents`, from 0.
        value: The step's score or choice, if the judge gives one.
    """

    name: str
    status: Status
    reason: str = ""
    index: int = 0
    value: GradeValue | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """A judge's decision on one turn.

    Args:
        status: `pass` or `fail`; or `skipped` (nothing to judge) or `error` (could not judge), which count in no rate.
        reason: Why. It is cut to 1,000 characters that any database can store.
        value: A score, whose mean is reported, or a choice of up to 64 characters, whose share is reported.
        steps: The verdicts on single steps, from a judge of tool calls or documents.
    """

    status: Status
    reason: str = ""
    value: GradeValue | None = None
    steps: tuple[StepVerdict, ...] = ()

    def __post_init__(self) -> None:
        if self.status not in ("pass", "fail", "skipped", "error"):
            raise ValueError("a verdict's status is pass, fail, skipped or error")
        if self.reason != "":
            reason = str(self.reason)
            if len(reason) > LONGEST_REASON:
                reason = reason[: LONGEST_REASON - 1] + "…"
            object.__setattr__(self, "reason", _storable(reason))
        if self.value is not None:
            object.__setattr__(self, "value", _checked_value(self.value))

    @classmethod
    def passed(cls, reason: str = "", value: GradeValue | None = None) -> "Verdict":
        """Return a pass, with an optional `reason` and an optional score or choice as its `value`."""
        return cls("pass", reason, value)

    @classmethod
    def failed(cls, reason: str, value: GradeValue | None = None) -> "Verdict":
        """Return a failure, with its `reason` and an optional score or choice as its `value`."""
        return cls("fail", reason, value)

    @classmethod
    def skipped(cls, reason: str) -> "Verdict":
        """Return the verdict for a turn with nothing to judge. `reason` says what it lacks."""
        return cls("skipped", reason)

    @classmethod
    def errored(cls, reason: str) -> "Verdict":
        """Return the verdict of a judge that could not decide. `reason` says what went wrong."""
        return cls("error", reason)

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert check(turn)` cannot succeed by accident."""
        return self.status == "pass"


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()


def _checked_value(value: object) -> GradeValue:
    if isinstance(value, str) and 0 < len(value) <= LONGEST_CHOICE:
        return _storable(value)
    if isinstance(value, Real) and abs(value) < LARGEST_SCORE and isfinite(number := float(value)):  # type: ignore[operator]
        return int(number) if number.is_integer() else number
    raise ValueError(f"a verdict's value is a finite number, or a text of 1 to {LONGEST_CHOICE} characters")
