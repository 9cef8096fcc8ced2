"""A turn, as a pure function of its trace's parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from judges import Message, ToolCall, Turn
from judges.language import language_of
from judges.prompt import OWN_CALL_MARK
from judges.turn import Step
from monitor.config import Config
from monitor.core.clock import moment
from monitor.core.part import WHOLE_TRACE, Part
from monitor.ingest.content.mapping import mapped_fields
from monitor.ingest.content.messages import error_in, with_results
from monitor.turns.assembly.costs import cost_usd
from monitor.turns.assembly.filters import is_left_out
from monitor.turns.assembly.handoff import hands_off
from monitor.turns.assembly.input_output import Exchange, exchange_of
from monitor.turns.assembly.spans import tree_of
from monitor.turns.assembly.steps import readings_of, step_kind
from monitor.turns.assembly.trace_attributes import labels_of, prompt_of
from monitor.turns.conventions.span_data import Call, SpanData, Usage

FINISH_REASONS = {
    **dict.fromkeys(("tool_call", "tool-calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(("max_tokens", "max_output_tokens"), "length"),
    **dict.fromkeys(("end_turn", "stop_sequence"), "stop"),
    "content-filter": "content_filter",
}
MAX_JUDGE_CALLS = 20
MAX_TOKENS = 2**40 - 1


class NoTurn(StrEnum):
    """Why a trace is no turn. Each value names a counter."""

    NO_CONVERSATION = "traces_without_conversation"
    FILTERED = "traces_filtered_out"
    JUDGE = "traces_of_judges"


@dataclass(frozen=True, slots=True)
class Assembled:
    turn: Turn
    lacks_content: bool = False
    """Its model calls came without their messages."""


def assemble(parts: Sequence[Part], config: Config) -> Assembled | NoTurn:
    """`parts` are in order of arrival."""
    record = next((part for part in reversed(parts) if part.kind == "record"), None)
    tree = tree_of(parts)
    starts = [span.start for span in tree if span.start]
    time = moment((record and record.start) or min(starts, default=parts[0].arrival))
    fields = _from_spans(tree, config, time) if tree else NoTurn.NO_CONVERSATION
    if isinstance(fields, NoTurn):
        if record is None:
            return fields
        fields = {}
    if record:
        fields |= record.attributes | {key: id_ for key in ("session_id", "user_id") if (id_ := getattr(record, key))}
    lacks_content = fields.get("input") is None and fields.get("output") is None
    fields |= {"id": parts[0].trace_id, "project": parts[0].project, "time": time, "input": fields.get("input") or ""}
    # With no content, a missing answer proves nothing.
    turn = Turn.model_validate(fields | {"partial": True} if lacks_content else fields)
    if _is_judges(turn.history):
        return NoTurn.JUDGE
    if is_left_out(turn, tree, config.ingest):
        return NoTurn.FILTERED
    derived: dict[str, Any] = {"handoff": hands_off(turn, config.signals)}
    derived["language"] = turn.language or language_of(turn.input)
    if record and not tree and turn.cost_usd is None:
        derived["cost_usd"] = cost_usd(Usage(turn.input_tokens, turn.output_tokens), turn.model, None, time)
    return Assembled(turn.model_copy(update=derived), lacks_content)


def _from_spans(tree: list[Part], config: Config, time: datetime) -> dict[str, Any] | NoTurn:
    readings = readings_of(tree)
    exchange = exchange_of(readings)
    # An application may run a judge inside a turn of its own.
    for _ in range(MAX_JUDGE_CALLS):
        if not (exchange.answering and _is_judges(exchange.asked)):
            break
        exchange.answering.call = None
        if not any(reading.call for reading in readings):
            return NoTurn.JUDGE
        exchange = exchange_of(readings)
    mapped = mapped_fields(tree, config.ingest.mapping)
    fields = {"input": exchange.input, "output": exchange.output} | mapped
    if not exchange.answering and fields["input"] is None and fields["output"] is None:
        return NoTurn.NO_CONVERSATION

    by_start = sorted(readings, key=lambda reading: reading.span.start or 0)
    calls = [reading.call for reading in by_start if reading.call]
    labels = labels_of(tree)
    labels["tags"] = list(dict.fromkeys([*labels["tags"], *(fields.pop("tags", None) or ())]))
    history = exchange.history(fields["input"] or "")
    documents = {(d.id, d.content): d for reading in by_start for d in reading.documents}
    starts, ends = [span.start for span in tree if span.start], [span.end for span in tree if span.end]
    found = {
        "history": history,
        "documents": list(documents.values()),
        "tool_calls": _tool_calls(by_start, calls, exchange.asked[len(history) :]),
        "steps": [
            Step(name=r.span.name, kind=step_kind(r), error=r.span.error) for r in by_start if r.span.id != WHOLE_TRACE
        ],
        "error": tree[0].error if tree[0].is_root else None,
        "partial": not any(span.is_root for span in tree),
        "prompt": prompt_of([exchange.answering.span, *tree] if exchange.answering else tree),
        "latency_ms": min(max(0, max(ends) - min(starts)) / 1000, 1e14) if starts and ends else None,
    }
    return labels | found | _of_calls(calls, exchange, time) | fields


def _is_judges(messages: Sequence[Message]) -> bool:
    """Only the system prompt counts: a user could type the mark to hide from the monitor."""
    return any(m.role in ("system", "developer") and (m.content or "").startswith(OWN_CALL_MARK) for m in messages[:3])


def _tool_calls(readings: list[SpanData], calls: list[Call], since_question: list[Message]) -> tuple[ToolCall, ...]:
    asked_for = [tool for call in calls for message in call.answered for tool in message.tool_calls]
    joined = with_results(asked_for, [reading.tool for reading in readings if reading.tool])
    # Where a tool has no span, or one without content, the next request to the model shows what it returned.
    shown = {m.tool_call_id: m.content for m in since_question if m.role == "tool" and m.tool_call_id and m.content}
    return tuple(
        tool.model_copy(update={"result": shown[tool.id], "error": tool.error or error_in(shown[tool.id])})
        if tool.result is None and tool.id and tool.id in shown
        else tool
        for tool in joined
    )


def _of_calls(calls: list[Call], exchange: Exchange, time: datetime) -> dict[str, Any]:
    if not (exchange.answering and (main := exchange.answering.call)):
        return {}
    billed = [call for call in calls if call.usage != Usage()]
    costs = [cost_usd(call.usage, call.model, call.provider, time) for call in billed]
    reason = main.finish_reason and main.finish_reason.lower()
    return {
        "model": main.model or next((call.model for call in reversed(calls) if call.model), None),
        "finish_reason": reason and FINISH_REASONS.get(reason, reason),
        "input_tokens": _total(call.usage.input for call in calls),
        "output_tokens": _total(call.usage.output for call in calls),
        "cost_usd": round(sum(filter(None, costs)), 12) if costs and None not in costs else None,
    }


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return min(sum(known), MAX_TOKENS) if known else None
