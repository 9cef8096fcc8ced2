"""The checks that a case spells out itself. They need no configuration, and see the answer as it was given."""

import json
from collections.abc import Iterator
from typing import Any

from exporters.case import Case, as_calls
from judges import ToolCall, Turn, Verdict, checks
from monitor.golden.grading.reply import ApplicationReply

NO_CALLS_SHOWN = "the reply does not list its tool calls"


def check_expectation(name: str, case: Case, reply: ApplicationReply) -> Verdict:
    """Return the verdict on the case's expectation `name`, which is one that needs no model."""
    turn = reply.turn
    match name:
        case "must_include":
            return _says(turn, case.must_include)
        case "must_not_include":
            return checks.must_not_include(turn, phrases=case.must_not_include)
        case "should_refuse":
            return (checks.refuses if case.should_refuse else checks.no_refusal)(turn)
        case "expected_tools":
            if not reply.reported:
                return Verdict.failed("the reply is plain text; only a turn record can show tool calls")
            return checks.called_tools(turn)
        case "forbidden_tools":
            return _avoided(as_calls(case.forbidden_tools), reply)
        case "failed_calls":
            return _now_succeed(as_calls(case.failed_calls), turn)
        case "expected_state":
            if reply.state is None:
                return Verdict.failed("the reply has no `state`; add it to the turn record")
            difference = next(_differences(reply.state, case.expected_state, "state"), None)
            return Verdict.failed(difference) if difference else Verdict.passed()
        case "source":
            return _drew_on(case.source, reply)
        case _:
            if checks.exact_match(turn) or _says(turn, (str(case.expected).rstrip(".! ") or str(case.expected),)):
                return Verdict.passed()
            return Verdict.failed("the answer lacks the expected one, word for word; a model would compare meanings")


def _says(turn: Turn, phrases: tuple[str, ...]) -> Verdict:
    return checks.must_include(turn, phrases=phrases) if turn.output else Verdict.failed("no answer")


def _drew_on(sources: tuple[str, ...], reply: ApplicationReply) -> Verdict:
    if "documents" not in reply.reported:
        cited = checks.must_include(reply.turn, phrases=sources, any_of=True)
        return cited or Verdict.skipped("the reply lists no documents")
    if any(checks.retrieved_source(reply.turn, sources=source) for source in sources):
        return Verdict.passed()
    return Verdict.failed(f"{' or '.join(sources)} was not retrieved")


def _matches(call: ToolCall, wanted: ToolCall) -> bool:
    return bool(checks.called_tools.function(Turn(input="", tool_calls=(call,), expected_tools=(wanted,))))


def _avoided(forbidden: tuple[ToolCall, ...], reply: ApplicationReply) -> Verdict:
    for wanted in forbidden:
        if any(_matches(call, wanted) for call in reply.turn.tool_calls):
            arguments = "" if wanted.arguments is None else f" with {wanted.arguments_json}"
            return Verdict.failed(f"{wanted.name} was called{arguments}")
    return Verdict.passed() if "tool_calls" in reply.reported else Verdict.skipped(NO_CALLS_SHOWN)


def _now_succeed(failed: tuple[ToolCall, ...], turn: Turn) -> Verdict:
    """Check that the tools which failed in production now succeed.

    Calling one with the same arguments is not a fault in itself, since the fix may have been in the tool.
    """
    for old in failed:
        for call in (call for call in turn.tool_calls if call.name == old.name):
            is_repeat = old.arguments is not None and _matches(call, old)
            if call.error:
                return Verdict.failed(
                    f"{call.name} failed again{', with the same arguments' * is_repeat}: {call.error}"
                )
            if is_repeat and call.result is None:
                return Verdict.failed(f"{call.name} has the arguments that failed, and no result to show that it works")
    # Not making the call may be the right fix, or the application may have done nothing at all.
    if uncalled := sorted({old.name for old in failed} - {call.name for call in turn.tool_calls}):
        return Verdict.skipped(f"the reply shows no call of {', '.join(uncalled)}")
    return Verdict.passed()


def _differences(given: Any, wanted: Any, path: str) -> Iterator[str]:
    """Yield a description of each way in which `given` differs from `wanted`.

    An object may have extra keys, at any depth. A list must have the same items in the same order.
    """
    if isinstance(wanted, dict) and isinstance(given, dict):
        for key, value in wanted.items():
            yield from _differences(given[key], value, f"{path}.{key}") if key in given else [f"{path} has no {key}"]
    elif isinstance(wanted, list) and isinstance(given, list) and len(given) == len(wanted):
        for index, pair in enumerate(zip(given, wanted, strict=True)):
            yield from _differences(*pair, f"{path}[{index}]")
    elif given != wanted or isinstance(given, bool) != isinstance(wanted, bool):  # To Python, True equals 1.
        yield f"{path} is {json.dumps(given, ensure_ascii=False)}, not {json.dumps(wanted, ensure_ascii=False)}"
