"""The user's message, the answer, and the history before them, from a trace's steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judges import Message
from monitor.ingest.content.messages import text_of
from monitor.ingest.content.shapes import answer_in, last_said, question_in, strings_in
from monitor.turns.conventions.span_data import Call, SpanData


@dataclass(slots=True)
class Exchange:
    input: str | None
    output: str | None
    answering: SpanData | None
    """The model call that gave the answer."""
    asked: list[Message]
    """That call's request."""

    def history(self, question: str) -> list[Message]:
        """What came before the question. Later messages from the "user" are an agent's own."""
        users = [index for index, message in enumerate(self.asked) if message.role == "user"]
        holding = [index for index in users if question in (self.asked[index].content or "")]
        return self.asked[: max(holding or users, default=len(self.asked))]


def exchange_of(readings: Sequence[SpanData]) -> Exchange:
    calls = _own_calls(readings)
    given, returned = _outer_values(readings, calls)
    answer = next((text for text in map(answer_in, returned) if text is not None), None)
    answering = next((r for r in reversed(calls) if answer and _reply(r.call) == answer), calls[-1] if calls else None)
    asked = answering.call.asked() if answering and answering.call else []
    # If the trace failed after the model had replied, the user got nothing.
    if answer is None and answering and not (readings[0].span.is_root and readings[0].span.error):
        answer = _reply(answering.call)
    if answer is None:
        answer = next((text_of(value) for value in returned if not isinstance(value, str)), None)
    question = next(filter(None, map(question_in, given)), None)
    if question is None:
        requests = (asked if r is answering else r.call.asked() for r in calls if r.call)
        question = _question_among(given, next(filter(None, (last_said(m, "user") for m in requests)), None))
    return Exchange(question, answer, answering, asked)


def _reply(call: Call | None) -> str | None:
    said = [m.content for m in call.answered if m.role == "assistant" and m.content is not None] if call else []
    return "\n".join(said) if said else None


def _question_among(given: list[Any], prompt: str | None) -> str | None:
    """Of arguments with no telling names, the question is the longest that reached the model."""
    texts = sorted((text for value in given[:1] for text in strings_in(value) if text), key=len, reverse=True)
    if prompt is None:
        return next((text_of(value) for value in given if value and texts), None)
    return next((text for text in texts[:20] if " " in text and text in prompt), prompt)


def _own_calls(readings: Sequence[SpanData]) -> list[SpanData]:
    """The model calls by start, without those that a tool or a guardrail made, unless there are no others."""
    apart: set[str] = set()
    for reading in readings:
        if reading.kind in ("tool", "retrieval", "aside") or reading.span.parent_id in apart:
            apart.add(reading.span.id)
    calls = sorted((reading for reading in readings if reading.call), key=lambda reading: reading.span.start or 0)
    return [reading for reading in calls if reading.span.id not in apart] or calls


def _outer_values(readings: Sequence[SpanData], calls: list[SpanData]) -> tuple[list[Any], list[Any]]:
    """The inputs and outputs that may speak for the whole turn, outermost first."""
    given = [value for r in readings if (value := r.span.attributes.get("langfuse.trace.input")) is not None]
    returned = [value for r in readings if (value := r.span.attributes.get("langfuse.trace.output")) is not None]
    speakers = [r for r in readings if r.kind in ("agent", "other") and (r.input is not None or r.output is not None)]
    for reading in _around(readings, calls or speakers[:1]):
        if reading.kind in ("agent", "other"):
            given += [] if reading.input is None else [reading.input]
            returned += [] if reading.output is None else [reading.output]
    return given, returned


def _around(readings: Sequence[SpanData], inner: list[SpanData]) -> list[SpanData]:
    """The spans that hold all of `inner`, and a lone root, which speaks for the turn even if spans are missing."""
    held = dict.fromkeys((reading.span.id for reading in inner), 1)
    for reading in reversed(readings):
        held[reading.span.parent_id] = held.get(reading.span.parent_id, 0) + held.get(reading.span.id, 0)
    roots = [reading for reading in readings if reading.span.is_root]
    holding = [reading for reading in readings if inner and held.get(reading.span.id) == len(inner)]
    chosen = {reading.span.id for reading in holding + (roots if len(roots) == 1 else [])}
    return [reading for reading in readings if reading.span.id in chosen]
