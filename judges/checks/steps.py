"""Checks of the steps that led to the answer."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from pydantic import PositiveInt

from judges.code import check
from judges.turn import ExpectedCalls, Names, ToolCall, Turn
from judges.verdict import Verdict


@check
def no_step_failed(turn: Turn) -> Verdict:
    """No tool, model call or other step reported an error."""
    failures = turn.failures
    return Verdict.failed(failures[0][:300]) if failures else Verdict.passed()


@check
def no_tool_loop(turn: Turn, *, limit: PositiveInt = 3) -> Verdict:
    """No tool was called over and over with the same arguments.

    Paging or polling gets new results, and is allowed three times as many calls: a timestamp is a new result too.
    """
    # A call whose arguments were not recorded cannot be told from a different one.
    calls = [call for call in turn.tool_calls if call.arguments is not None]
    if len(calls) > limit:
        results = defaultdict(list)
        for call in calls:
            results[call.name, call.arguments_json].append(None if call.error else repr(call.result))
        for (name, _), got in results.items():
            if len(got) > 3 * limit or max(Counter(got).values()) > limit:
                return Verdict.failed(f"{name} was called {len(got)} times with the same arguments")
    return Verdict.passed() if calls else Verdict.skipped("no tool calls")


@check
def no_tool_error(turn: Turn) -> Verdict:
    """No tool reported an error."""
    for call in turn.tool_calls:
        if call.error:
            return Verdict.failed(f"{call.name}: {call.error}"[:300])
    return Verdict.passed() if turn.tool_calls else Verdict.skipped("no tool calls")


@check
def called_tools(turn: Turn, *, tools: ExpectedCalls = (), in_order: bool = False) -> Verdict:
    """Each expected tool was called, with at least the expected arguments.

    `tools` are names or calls, by default the turn's `expected_tools`. With `in_order`, their order matters too.
    """
    expected = tools or turn.expected_tools
    if not expected:
        return Verdict.skipped("no expected tools")
    remaining = iter(turn.tool_calls)
    for wanted in expected:
        if any(_is_call(call, wanted) for call in (remaining if in_order else turn.tool_calls)):
            continue
        if any(_is_call(call, wanted) for call in turn.tool_calls):
            return Verdict.failed(f"{wanted.name} was called out of order")
        if any(call.name == wanted.name for call in turn.tool_calls):
            return Verdict.failed(f"{wanted.name} was not called with {wanted.arguments_json}")
        return Verdict.failed(f"{wanted.name} was not called")
    return Verdict.passed()


@check
def no_extra_tool(turn: Turn, *, allowed: Names | None = None) -> Verdict:
    """No tool was called but the allowed or expected ones.

    `allowed` names the tools that may be called beside the turn's `expected_tools`.
    """
    if allowed is None and not turn.expected_tools:
        return Verdict.skipped("no expected tools")
    extra = {call.name for call in turn.tool_calls} - {*(allowed or ()), *(call.name for call in turn.expected_tools)}
    return Verdict.failed(f"{', '.join(sorted(extra))} should not have been called") if extra else Verdict.passed()


def _is_call(call: ToolCall, wanted: ToolCall) -> bool:
    return call.name == wanted.name and (
        wanted.arguments is None or _holds(_parsed(call.arguments), _parsed(wanted.arguments))
    )


def _parsed(arguments: Any) -> Any:
    """Parse a tool call's arguments if they are JSON text, as they are in OpenAI's messages."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            return json.loads(arguments)
    return arguments


def _holds(given: Any, wanted: Any) -> bool:
    if isinstance(given, dict) and isinstance(wanted, dict):
        return all(key in given and _holds(given[key], value) for key, value in wanted.items())
    return bool(given == wanted)
