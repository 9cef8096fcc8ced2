"""Reads each span of a trace, and settles what only the whole trace can tell."""

from collections import defaultdict
from collections.abc import Sequence

from monitor.core.part import Part
from monitor.ingest.content.shapes import documents_in, looks_like_documents
from monitor.turns import conventions
from monitor.turns.conventions.span_data import Call, SpanData, tool_run


def readings_of(tree: Sequence[Part]) -> list[SpanData]:
    """One reading for each span of `tree_of`, in its order. Each call to a model is in exactly one."""
    readings = [conventions.read(span) for span in tree]
    _merge_nested(readings)
    _merge_siblings(readings)
    _type_plain_steps(readings)
    return readings


def has_content(call: Call) -> bool:
    return any(message.content is not None or message.tool_calls for message in call.answered)


def _merge_nested(readings: list[SpanData]) -> None:
    """A framework, an instrumentation and a provider's SDK may each wrap the same call in a span."""
    enclosing: dict[str, SpanData | None] = {}
    inside = defaultdict(list)
    for reading in readings:
        outer = enclosing.get(reading.span.parent_id)
        if reading.call and outer:
            inside[outer.span.id].append(reading)
        enclosing[reading.span.id] = reading if reading.call else None if reading.kind == "tool" else outer
    for outer in reversed(readings):
        inner = inside.get(outer.span.id, [])
        if not (outer.call and inner):
            continue
        if len(inner) > 1 and any(reading.call and has_content(reading.call) for reading in inner):
            outer.kind, outer.call = "agent", None
            continue
        for reading in reversed(inner):
            _absorb(outer, reading)


def _merge_siblings(readings: list[SpanData]) -> None:
    first: dict[str, SpanData] = {}
    for reading in readings:
        if reading.call and (id_ := reading.call.response_id):
            other = first.get(id_)
            # Some servers give every response the same id, so the spans must overlap too.
            if other and _overlap(other.span, reading.span):
                _absorb(other, reading)
            else:
                first[id_] = reading


def _overlap(one: Part, other: Part) -> bool:
    return (one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0)


def _absorb(keeper: SpanData, twin: SpanData) -> None:
    if not (keeper.call and twin.call):
        return
    call, spare = keeper.call, twin.call
    if not has_content(call) and has_content(spare):
        call, spare = spare, call
    for name in ("model", "provider", "response_id", "finish_reason"):
        setattr(call, name, getattr(call, name) or getattr(spare, name))
    for name in call.usage.__slots__:
        if getattr(call.usage, name) is None:
            setattr(call.usage, name, getattr(spare.usage, name))
    keeper.call, twin.call, twin.kind = call, None, "aside"


def _type_plain_steps(readings: list[SpanData]) -> None:
    """A decorated function is a tool if a model asked for it by name, and a retriever if it returned documents."""
    asked_for = {tool.name for r in readings if r.call for message in r.call.answered for tool in message.tool_calls}
    asked_for -= {reading.tool.name for reading in readings if reading.tool}
    for reading in readings[1:]:
        if reading.kind == "other":
            if (name := reading.span.name.removesuffix(".task")) in asked_for:
                reading.kind, reading.tool = "tool", tool_run(reading.span, name, reading.input, reading.output)
            elif looks_like_documents(reading.output):
                reading.kind, reading.documents = "retrieval", documents_in(reading.output)


def step_kind(reading: SpanData) -> str:
    """An `aside`, such as an embedding or a guardrail, is a step that never speaks for the turn."""
    return "other" if reading.kind == "aside" else reading.kind
