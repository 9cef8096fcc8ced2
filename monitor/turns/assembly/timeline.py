"""A trace's spans with their timings, for people to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from judges import Message
from monitor.core.part import Part
from monitor.ingest.content.messages import text_of
from monitor.turns.assembly.spans import tree_of
from monitor.turns.assembly.steps import readings_of, step_kind
from monitor.turns.conventions.span_data import SpanData


@dataclass(frozen=True, slots=True)
class TimedStep:
    depth: int
    name: str
    kind: str
    offset_ms: float | None
    """From the start of the trace."""
    duration_ms: float | None
    error: str | None
    input: str | None
    """Of a model call, the last message."""
    output: str | None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def timeline(parts: Sequence[Part]) -> list[TimedStep]:
    """Depth first. A turn that came as a record has no spans."""
    tree = tree_of(parts)
    began = min((span.start for span in tree if span.start), default=0)
    depths = {"": -1}
    for span in tree:
        depths[span.id] = depths[span.parent_id] + 1
    return [_step(reading, depths[reading.span.id], began) for reading in readings_of(tree)]


def _step(reading: SpanData, depth: int, began: int) -> TimedStep:
    span, call = reading.span, reading.call
    offset = (span.start - began) / 1000 if span.start else None
    duration = max(0, span.end - span.start) / 1000 if span.start and span.end else None
    place = (depth, span.name, step_kind(reading), offset, duration, span.error)
    if call is None:
        return TimedStep(*place, text_of(reading.input), text_of(reading.output))
    usage = call.usage
    return TimedStep(*place, _said(call.asked()[-1:]), _said(call.answered), call.model, usage.input, usage.output)


def _said(messages: list[Message]) -> str | None:
    lines = []
    for message in messages:
        lines += [message.content, *(f"{call.name}({call.arguments_json})" for call in message.tool_calls)]
    return "\n".join(filter(None, lines)) or None
