"""Decodes OTLP requests into batches. A body is protobuf, JSON if `json` is set, or JSON that is already parsed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from monitor.core.errors import TooLargeError
from monitor.core.json_values import id_of, number_of
from monitor.core.part import MAX_ID_LENGTH, Batch, Part, Score
from monitor.ingest.content.messages import text_of
from monitor.ingest.decoding import otlp_json, otlp_protobuf
from monitor.ingest.preprocessing.streams import is_chunk_event
from monitor.ingest.size_limits import MAX_ITEMS

# As much as OpenTelemetry's Python exporter will send.
MAX_BODY_BYTES = 64 * 2**20
TRACE_ID = re.compile(r"(?!0{32})[0-9a-f]{32}")
SPAN_ID = re.compile(r"(?!0{16})[0-9a-f]{16}")
EVALUATION = "gen_ai.evaluation.result"
# Our own verdicts, which a collector may send back, are not feedback.
OWN_LIBRARY = "turnwatch"
# Langfuse leaves out a web framework's spans, so the top of what it sends has a parent that never comes.
MARKS_ROOT = ("langfuse.internal.is_app_root", "langfuse.internal.as_root")


def read_traces(body: bytes | dict[str, Any], *, json: bool = False) -> Batch:
    """Decode a trace request. A span with a bad id is refused alone. Raises InputError."""
    batch = Batch()
    for span in _with_project(otlp_json.spans(body) if json or isinstance(body, dict) else otlp_protobuf.spans(body)):
        if not (TRACE_ID.fullmatch(span.trace_id) and SPAN_ID.fullmatch(span.id)):
            batch.refused.append("a span needs a trace id of 16 bytes and a span id of 8, in hex or base64 as JSON")
            continue
        if not span.parent_id.strip("0"):
            span.parent_id = ""
        span.is_root = not span.parent_id or any(span.attributes.get(key) is True for key in MARKS_ROOT)
        if span.events:
            evaluations = (_score(span, event["attributes"]) for event in span.events if event["name"] == EVALUATION)
            batch.scores += filter(None, evaluations)
            # Streaming leaves an empty event for each token.
            span.events = [event for event in span.events if event["attributes"]]
        batch.parts.append(span)
    return batch


def read_logs(body: bytes | dict[str, Any], *, json: bool = False) -> Batch:
    """Decode a logs request. GenAI events are kept, and an application's other logs are counted and dropped."""
    batch = Batch()
    alike: Counter[str] = Counter()
    for log in _with_project(otlp_json.logs(body) if json or isinstance(body, dict) else otlp_protobuf.logs(body)):
        log.name = log.name or str(log.attributes.get("event.name"))
        # Chunks of a stream arrive apart, so they cannot be joined for the scrubber.
        if not log.name.startswith("gen_ai.") or log.library == OWN_LIBRARY or is_chunk_event(log.name):
            batch.dropped["dropped_logs"] += 1
        elif not TRACE_ID.fullmatch(log.trace_id):
            batch.refused.append("a GenAI event needs the id of its trace")
        elif log.name != EVALUATION:
            # A log record has no id, and a coarse clock gives several the same time.
            key = f"{log.trace_id} {log.parent_id} {log.name} {log.start}"
            alike[key] += 1
            log.id = blake2b(f"{key} {alike[key]}".encode(), digest_size=8).hexdigest()
            batch.parts.append(log)
        elif score := _score(log, log.attributes):
            batch.scores.append(score)
        else:
            batch.refused.append("an evaluation needs gen_ai.evaluation.name, and a score's value or label")
    return batch


def _with_project(parts: Iterable[Part]) -> Iterator[Part]:
    for count, part in enumerate(parts, 1):
        if count > MAX_ITEMS:
            raise TooLargeError(f"a request may have {MAX_ITEMS:,} spans or log records at most")
        part.project = (id_of(part.resource.get("turnwatch.project")) or "default")[:MAX_ID_LENGTH]
        yield part


def _score(part: Part, event: dict[str, Any]) -> Score | None:
    name, number = id_of(event.get("gen_ai.evaluation.name")), number_of(event.get("gen_ai.evaluation.score.value"))
    value = id_of(event.get("gen_ai.evaluation.score.label")) if number is None else number
    if name is None or value is None:
        return None
    comment = text_of(event.get("gen_ai.evaluation.explanation"))
    return Score(part.project, name[:MAX_ID_LENGTH], value, part.trace_id, comment=comment, time=part.end or part.start)
