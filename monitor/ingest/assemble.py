"""A turn, as a pure function of its trace's parts."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from judges import Turn
from judges.language import language_of
from judges.turn import Step
from monitor.clock import moment
from monitor.config import Config
from monitor.ingest import conventions
from monitor.ingest.messages import text_of, with_results
from monitor.ingest.part import Part
from monitor.signals.handoff import hands_off

T = TypeVar("T")


def turn_of(parts: Sequence[Part], config: Config) -> Turn:
    """`parts` are in order of arrival."""
    records = [part for part in parts if part.kind == "record"]
    spans = sorted((p for p in parts if p.kind == "span"), key=lambda p: (not p.is_root, p.start or 0, p.id))
    fields = (_from_spans(spans) if spans else {}) | (records[-1].attributes if records else {})
    sources = [*records[::-1], *spans]
    fields |= {
        "id": parts[0].trace_id,
        "project": parts[0].project,
        "time": moment(_first(part.start for part in sources) or parts[0].arrival),
        "session_id": _first(part.session_id for part in sources),
        "user_id": _first(part.user_id for part in sources),
    }
    turn = Turn.model_validate(fields)
    derived = {"language": turn.language or language_of(turn.input), "handoff": hands_off(turn, config.signals)}
    return turn.model_copy(update=derived)


def _from_spans(spans: Sequence[Part]) -> dict[str, Any]:
    readings = [conventions.read(span) for span in spans]
    calls = [reading for reading in readings if reading.kind == "model"]
    root = readings[0] if spans[0].is_root and readings[0].kind != "model" else None
    asked = calls[0].asked if calls else []
    question = max((i for i, message in enumerate(asked) if message.role == "user"), default=None)
    answer = _first(message.content for message in calls[-1].answered) if calls else None
    starts, ends = [span.start for span in spans if span.start], [span.end for span in spans if span.end]
    resource = {key: text_of(value) for span in spans[::-1] for key, value in span.resource.items()}
    return {
        "input": (root and root.input) or (question is not None and asked[question].content) or "",
        "output": root.output if root and root.output is not None else answer,
        "history": asked[:question],
        "documents": [document for reading in readings for document in reading.documents],
        "tool_calls": with_results(
            [call for reading in calls for message in reading.answered for call in message.tool_calls],
            [reading.tool for reading in readings if reading.tool],
        ),
        "steps": [Step(name=s.name, kind=r.kind, error=s.error) for s, r in zip(spans, readings, strict=True)],
        "partial": not spans[0].is_root,
        "finish_reason": calls[-1].finish_reason if calls else None,
        "environment": resource.get("deployment.environment.name") or "production",
        "release": resource.get("service.version"),
        "model": _first(call.model for call in calls[::-1]),
        "tags": list(dict.fromkeys(tag for reading in readings for tag in reading.tags)),
        "metadata": {key: value for reading in readings[::-1] for key, value in reading.metadata.items()},
        "input_tokens": _total(call.input_tokens for call in calls),
        "output_tokens": _total(call.output_tokens for call in calls),
        "latency_ms": max(0, max(ends) - min(starts)) / 1000 if starts and ends else None,
    }


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value), None)


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
