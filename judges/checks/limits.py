"""Checks of length, time, cost and steps."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from judges.code import check
from judges.turn import Turn
from judges.verdict import Verdict

Unit = Literal["characters", "words"]


def _length(text: str, unit: Unit) -> int:
    return len(text.split() if unit == "words" else text.strip())


@check
def max_length(turn: Turn, *, limit: PositiveInt, unit: Unit = "characters") -> Verdict:
    """The answer is not too long.

    It may have at most `limit` of the `unit`, which is characters or words.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    length = _length(turn.output, unit)
    return Verdict.failed(f"{length} {unit}, over {limit}") if length > limit else Verdict.passed()


@check
def min_length(turn: Turn, *, limit: PositiveInt, unit: Unit = "characters") -> Verdict:
    """The answer is not too short.

    It must have at least `limit` of the `unit`, which is characters or words.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    length = _length(turn.output, unit)
    return Verdict.failed(f"{length} {unit}, under {limit}") if length < limit else Verdict.passed()


@check
def max_latency(turn: Turn, *, ms: PositiveFloat) -> Verdict:
    """The turn was quick enough.

    `ms` is the longest latency that passes, in milliseconds.
    """
    if turn.latency_ms is None:
        return Verdict.skipped("no latency")
    return Verdict.failed(f"{turn.latency_ms:.0f} ms, over {ms:.0f}") if turn.latency_ms > ms else Verdict.passed()


@check
def max_cost(turn: Turn, *, usd: PositiveFloat) -> Verdict:
    """The turn was cheap enough.

    `usd` is the highest cost that passes, in dollars.
    """
    if turn.cost_usd is None:
        return Verdict.skipped("no cost")
    return Verdict.failed(f"${turn.cost_usd:g}, over ${usd:g}") if turn.cost_usd > usd else Verdict.passed()


@check
def max_steps(turn: Turn, *, limit: PositiveInt) -> Verdict:
    """The turn took few enough model calls, tool calls and retrievals.

    `limit` is the most that pass, all three counted together.
    """
    tools = max(len(turn.tool_calls), sum(step.kind == "tool" for step in turn.steps))
    steps = tools + sum(step.kind in ("model", "retrieval") for step in turn.steps)
    return Verdict.failed(f"{steps} steps, over {limit}") if steps > limit else Verdict.passed()
