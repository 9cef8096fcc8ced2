"""Checks of the steps that led to the answer."""

from collections import Counter

from pydantic import PositiveInt

from judges.code import check
from judges.turn import Turn
from judges.verdict import Verdict


@check
def no_step_failed(turn: Turn) -> Verdict:
    """No tool, model call or other step reported an error."""
    failures = turn.failures
    return Verdict.failed(failures[0][:300]) if failures else Verdict.passed()


@check
def no_tool_loop(turn: Turn, *, limit: PositiveInt = 3) -> Verdict:
    """No tool was called over and over with the same arguments."""
    # A call whose arguments were not recorded cannot be told from a different one.
    repeats = Counter((call.name, call.arguments_json) for call in turn.tool_calls if call.arguments is not None)
    for (name, _), times in repeats.most_common(1):
        if times > limit:
            return Verdict.failed(f"{name} was called {times} times with the same arguments")
    return Verdict.passed() if repeats else Verdict.skipped("no tool calls")
