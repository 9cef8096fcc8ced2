"""A turn, as a pure function of its trace's parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from judges import Document, Message, Turn
from judges.language import language_of
from judges.prompt import OWN_CALL_MARK
from judges.turn import Step
from monitor.config import Config
from monitor.config.ingest import IngestConfig
from monitor.core.clock import moment
from monitor.core.part import DERIVED, WHOLE_TRACE, Part
from monitor.ingest.content.documents import documents_beside_answer
from monitor.ingest.content.encoded import is_structure
from monitor.ingest.content.mapping import mapped_fields, value_in
from monitor.ingest.content.model_io import finish_reason_in
from monitor.turns.assembly.costs import cost_usd
from monitor.turns.assembly.filters import is_left_out
from monitor.turns.assembly.handoff import hands_off
from monitor.turns.assembly.input_output import Exchange, find_exchange
from monitor.turns.assembly.record_fields import record_fields
from monitor.turns.assembly.spans import tree_of
from monitor.turns.assembly.split import SpanGroup, split_exchanges
from monitor.turns.assembly.steps import read_spans, step_kind, tool_calls_of
from monitor.turns.assembly.trace_attributes import prompt_of, trace_fields
from monitor.turns.conventions.errors import has_failed, pause_prompt
from monitor.turns.conventions.span_data import ModelCall, SpanData
from monitor.turns.conventions.usage import Usage, usage_in

FINISH_REASONS = {
    **dict.fromkeys(("tool_call", "tool-calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(
        ("max_tokens", "max_output_tokens", "max_token", "token_limit", "model_length", "incomplete"), "length"
    ),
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
    """A trace's turn, and what else reading the trace showed."""

    turn: Turn
    lacks_content: bool = False
    """Its model calls came without their messages."""
    sources: dict[str, Part] = field(default_factory=dict)
    """The spans in which `input` and `output` were found. A turn that came as a record has none."""
    unread: tuple[str, ...] = ()
    """Which of `input` and `output` still look like a structure."""
    spans: Sequence[SpanData] = ()
    """The turn's spans, depth first."""
    later: Sequence[SpanGroup] = ()
    """The exchanges after the first, if the trace holds several. Each is to become a trace of its own."""


def assemble(parts: Sequence[Part], config: Config) -> Assembled | NoTurn:
    """Build a trace's turn, or say why it has none. `parts` are in order of arrival."""
    record = next((part for part in reversed(parts) if part.kind == "record"), None)
    tree, project = tree_of(parts), parts[0].project
    spans = read_spans(tree)
    if groups := [] if record else split_exchanges(spans):
        groups = _in_one_session(groups, tree)
        tree = tree_of(groups[0].spans)
        spans = read_spans(tree)
    starts = [span.start for span in tree if span.start]
    time = moment((record and record.start) or min(starts, default=parts[0].arrival))
    sources: dict[str, Part] = {}
    fields = _from_spans(spans, config.ingest, time, sources) if tree else NoTurn.NO_CONVERSATION
    if isinstance(fields, NoTurn):
        if record is None:
            return fields
        fields = {}
    if record:
        fields |= record_fields(record)
        sources = {name: span for name, span in sources.items() if name not in record.attributes}
    lacks_content = fields.get("input") is None and fields.get("output") is None
    fields |= {"id": parts[0].trace_id, "project": project, "time": time, "input": fields.get("input") or ""}
    # With no content, a missing answer proves nothing.
    turn = Turn.model_validate(fields | {"partial": True} if lacks_content else fields)
    if _is_judge_request(turn.history):
        return NoTurn.JUDGE
    if is_left_out(turn, tree, config.ingest):
        return NoTurn.FILTERED
    derived: dict[str, Any] = {"handoff": hands_off(turn, config.signals)}
    derived["language"] = turn.language or language_of(turn.input)
    if record and not tree and turn.cost_usd is None:
        derived["cost_usd"] = cost_usd(Usage(turn.input_tokens, turn.output_tokens), turn.model, None, time)
    unread = tuple(
        name
        for name, text in (("input", turn.input), ("output", turn.output))
        if text and is_structure(text) and not config.ingest.expects_json(name, project)
    )
    return Assembled(turn.model_copy(update=derived), lacks_content, sources, unread, spans, groups[1:])


def _in_one_session(groups: list[SpanGroup], tree: list[Part]) -> list[SpanGroup]:
    """Give every exchange the trace's session and user. With no session, the trace's id becomes one."""
    ids = trace_fields(tree)
    shared = {"session_id": ids["session_id"] or tree[0].trace_id, "user_id": ids["user_id"]}
    return [
        SpanGroup(group.anchor, [replace(span, kind=DERIVED, updated=None, **shared) for span in group.spans])
        for group in groups
    ]


def _from_spans(
    spans: list[SpanData], config: IngestConfig, time: datetime, sources: dict[str, Part]
) -> dict[str, Any] | NoTurn:
    """Return the turn's fields, and fill `sources`."""
    tree, root = [data.span for data in spans], spans[0] if spans[0].span.is_root else None
    if (exchange := _exchange_without_judges(spans, root, config)) is None:
        return NoTurn.JUDGE
    is_paused = _answer_with_pause(exchange, spans)
    mapped = mapped_fields(tree, config.mapping, keeps_json=config.expects_json("output", tree[0].project))
    fields = {"input": exchange.input, "output": exchange.output} | mapped
    if not exchange.answering and fields["input"] is None and fields["output"] is None:
        return NoTurn.NO_CONVERSATION
    for name, data in (("input", exchange.input_span), ("output", exchange.output_span)):
        if name in mapped:
            order = tree if name == "input" else [*tree[:1], *tree[:0:-1]]
            sources[name] = next(span for span in order if value_in(span, getattr(config.mapping, name)) is not None)
        elif data and fields[name] is not None:
            sources[name] = data.span

    by_start = sorted(spans, key=lambda data: data.span.start or 0)
    shared = trace_fields(tree)
    shared["tags"] = list(dict.fromkeys([*shared["tags"], *(fields.pop("tags", None) or ())]))
    history = exchange.history(fields["input"] or "")
    starts, ends = [span.start for span in tree if span.start], [span.end for span in tree if span.end]
    found = {
        "history": history,
        "documents": _documents(by_start, exchange),
        "tool_calls": tool_calls_of(by_start, exchange.request[len(history) :]),
        "steps": [
            Step(name=d.span.name, kind=step_kind(d), error=d.error) for d in by_start if d.span.id != WHOLE_TRACE
        ],
        "error": root.error if root else None,
        "partial": not any(span.is_root for span in tree) or (is_paused and not fields["output"]),
        "prompt": prompt_of([exchange.answering.span, *tree] if exchange.answering else tree),
        "latency_ms": min(max(0, max(ends) - min(starts)) / 1000, 1e14) if starts and ends else None,
    }
    return shared | found | _model_fields(by_start, exchange, time) | fields


def _exchange_without_judges(spans: list[SpanData], root: SpanData | None, config: IngestConfig) -> Exchange | None:
    """An application may run a judge inside a turn of its own. Returns None if there are no other calls."""
    failed = root is not None and root.error is not None and has_failed(root.span)
    json_answers = config.expects_json("output", spans[0].span.project)
    exchange = find_exchange(spans, failed=failed, json_answers=json_answers)
    for _ in range(MAX_JUDGE_CALLS):
        if not (exchange.answering and _is_judge_request(exchange.request)):
            break
        exchange.answering.call = None
        if not any(data.call for data in spans):
            return None
        exchange = find_exchange(spans, failed=failed, json_answers=json_answers)
    return exchange


def _is_judge_request(messages: Sequence[Message]) -> bool:
    """Only the system prompt counts: a user could type the mark to hide from the monitor."""
    return any(m.role in ("system", "developer") and (m.content or "").startswith(OWN_CALL_MARK) for m in messages[:3])


def _answer_with_pause(exchange: Exchange, spans: list[SpanData]) -> bool:
    """If the run paused for the user, make its question to them the answer. Returns whether it paused."""
    pauses = [(text, data) for data in spans if (text := pause_prompt(data.span, data.output)) is not None]
    if not pauses:
        return False
    # A single word, such as `approval`, is for the application and not for the user.
    if asked := next((pause for pause in pauses if " " in pause[0] or "?" in pause[0]), None):
        exchange.output, exchange.output_span = asked
    elif is_structure(exchange.output or ""):
        exchange.output = None
    return True


def _documents(spans: list[SpanData], exchange: Exchange) -> list[Document]:
    documents = list({(d.id, d.content): d for data in spans for d in data.documents}.values())
    if beside := next(filter(None, (documents_beside_answer(value) for value, _ in exchange.outer_outputs)), None):
        texts, ids = {d.content for d in documents}, {d.id for d in documents}
        documents += [d for d in beside if (d.content not in texts if d.content else d.id not in ids)]
    return documents


def _model_fields(spans: list[SpanData], exchange: Exchange, time: datetime) -> dict[str, Any]:
    calls = [data.call for data in spans if data.call]
    main = (exchange.answering and exchange.answering.call) or ModelCall()
    outputs = [value for value, _ in exchange.outer_outputs if type(value) is not str]
    reason = main.finish_reason or next(filter(None, map(finish_reason_in, outputs)), None)
    reason = reason and reason.lower().rpartition(".")[2]  # An enum may print as `FinishReason.STOP`.
    model = main.model or next((call.model for call in reversed(calls) if call.model), None)
    if not any(call.usage.has_counts for call in calls):
        # Where no call reports tokens, the span around them may have their sum.
        totals = (usage_in(d.span.attributes, d.output) for d in spans if d.kind in ("agent", "other"))
        if total := next((usage for usage in totals if usage.has_counts), None):
            calls = [ModelCall(usage=total, model=model, provider=main.provider)]
    billed = [call for call in calls if call.usage.has_counts or call.usage != Usage()]
    costs = [cost_usd(call.usage, call.model, call.provider, time) for call in billed]
    return {
        "model": model,
        "finish_reason": reason and FINISH_REASONS.get(reason, reason),
        "input_tokens": _total(call.usage.input for call in calls),
        "output_tokens": _total(call.usage.output for call in calls),
        "cost_usd": round(sum(filter(None, costs)), 12) if costs and None not in costs else None,
    }


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return min(sum(known), MAX_TOKENS) if known else None
