"""A turn's spans with their timings and all that they recorded, for people to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judges import Message
from monitor.config import Config
from monitor.core.part import Part
from monitor.ingest.content.messages import text_of
from monitor.turns.assembly.assemble import Assembled, assemble
from monitor.turns.assembly.provenance import Location, locate, mapping_advice
from monitor.turns.assembly.spans import tree_of
from monitor.turns.assembly.steps import read_spans, step_kind
from monitor.turns.conventions.span_data import SpanData


@dataclass(frozen=True, slots=True)
class SpanEvent:
    """An event or log record of a span. An exception has its stack trace among its attributes."""

    name: str
    attributes: dict[str, Any]


@dataclass(frozen=True, slots=True)
class TimedSpan:
    """One span, as it was stored after scrubbing."""

    id: str
    parent_id: str | None
    depth: int
    name: str
    kind: str
    offset_ms: float | None
    """From the start of the turn."""
    duration_ms: float | None
    error: str | None
    attributes: dict[str, Any]
    resource: dict[str, Any]
    events: list[SpanEvent]
    input: str | None
    """Of a model call, the last message."""
    output: str | None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class SpanTimeline:
    """A turn's spans, depth first, and where its `input` and `output` are found in them."""

    spans: list[TimedSpan]
    found: dict[str, Location]
    advice: list[str]
    """How to read a question or answer that is still a structure."""

    @property
    def length_ms(self) -> float:
        """The time from the first span's start to the last one's end, and never zero."""
        return max(((span.offset_ms or 0) + (span.duration_ms or 0) for span in self.spans), default=0) or 1


def timeline(parts: Sequence[Part], config: Config) -> SpanTimeline:
    """Read a trace's parts as the current configuration does. A turn that came as a record has no spans."""
    result = assemble(parts, config) if parts else None
    found, advice = {}, []
    if isinstance(result, Assembled):
        spans, turn = result.spans, result.turn
        found = {name: locate(span, name, getattr(turn, name) or "") for name, span in result.sources.items()}
        advice = [mapping_advice(result.sources.get(name), name, getattr(turn, name)) for name in result.unread]
    else:
        spans = read_spans(tree_of(parts))
    began = min((data.span.start for data in spans if data.span.start), default=0)
    depths = {"": -1}
    for data in spans:
        depths[data.span.id] = depths[data.span.parent_id] + 1
    return SpanTimeline([_timed(data, depths[data.span.id], began) for data in spans], found, advice)


def _timed(data: SpanData, depth: int, began: int) -> TimedSpan:
    span, call = data.span, data.call
    return TimedSpan(
        id=span.id,
        parent_id=span.parent_id or None,
        depth=depth,
        name=span.name,
        kind=step_kind(data),
        offset_ms=(span.start - began) / 1000 if span.start else None,
        duration_ms=max(0, span.end - span.start) / 1000 if span.start and span.end else None,
        error=data.error or (data.tool.error if data.tool else None),
        attributes=span.attributes,
        resource=span.resource,
        events=[SpanEvent(event["name"], event["attributes"]) for event in span.events],
        input=_as_text(call.request[-1:]) if call else text_of(data.input),
        output=_as_text(call.reply) if call else text_of(data.output),
        model=call.model if call else None,
        input_tokens=call.usage.input if call else None,
        output_tokens=call.usage.output if call else None,
    )


def _as_text(messages: list[Message]) -> str | None:
    lines = []
    for message in messages:
        lines += [message.content, *(f"{call.name}({call.arguments_json})" for call in message.tool_calls)]
    return "\n".join(filter(None, lines)) or None
