"""Langfuse's traces, observations and scores, as its SDK 2, its API and its exports give them.

They become parts with the attributes that its later SDKs put on spans, so that one reader serves all.
"""

from hashlib import blake2b
from typing import Any

from pydantic import TypeAdapter, ValidationError

from judges.turn import Time
from monitor.core.clock import micros
from monitor.core.errors import InputError
from monitor.core.json_values import id_of, number_of, parse_nested_json
from monitor.core.part import DEFAULT_PROJECT, MAX_ID_LENGTH, WHOLE_TRACE, Batch, Part, Score
from monitor.ingest.content.messages import first_value, text_of

SOURCE_URL = "turnwatch.source_url"
_TIME: TypeAdapter[Any] = TypeAdapter(Time)
_SHARED = {"sessionId": "session.id", "userId": "user.id", "tags": "langfuse.trace.tags", "version": "langfuse.version"}
_OF_TRACE = _SHARED | {name: f"langfuse.trace.{name}" for name in ("input", "output", "name")}
_OF_OBSERVATION = _SHARED | {
    "traceName": "langfuse.trace.name",
    "input": "langfuse.observation.input",
    "output": "langfuse.observation.output",
    "level": "langfuse.observation.level",
    "statusMessage": "langfuse.observation.status_message",
    "providedModelName": "langfuse.observation.model.name",
    "model": "langfuse.observation.model.name",
    "promptName": "langfuse.observation.prompt.name",
    "promptVersion": "langfuse.observation.prompt.version",
}
_OF_RESOURCE = {"release": "langfuse.release", "environment": "langfuse.environment"}
# The API of version 4 cuts metadata values at 200 characters, and may add an ellipsis.
TRUNCATED_LENGTHS = range(200, 204)
_COPIES = {
    "input": (
        "input.value",
        "llm.input_messages.",
        "gen_ai.prompt",
        "gen_ai.input.",
        "traceloop.entity.input",
        "ai.prompt",
    ),
    "output": (
        *("output.value", "llm.output_messages.", "gen_ai.completion", "gen_ai.output.", "traceloop.entity.output"),
        *("ai.response.text", "retrieval.documents.", "gen_ai.tool.call.result", "tool_response", "final_result"),
    ),
}
Row = dict[str, Any]


def read_trace(row: Row, *, version: str = "", source_url: str | None = None) -> Batch:
    """Read a whole trace, with any `observations` and `scores` that it holds as objects. Raises InputError."""
    part = _trace(_in_camel_case(row), version, source_url)
    part.is_root = True
    batch = Batch([part])
    for observation in _rows(row.get("observations")):
        observation = {"traceId": part.trace_id} | observation
        batch.extend(read_observation(observation, version=version, source_url=source_url))
    for score in _rows(row.get("scores")):
        batch.extend(read_score({"traceId": part.trace_id} | score))
    return batch


def read_observation(row: Row, *, version: str = "", source_url: str | None = None) -> Batch:
    """Read one observation. `version` and `updatedAt` tell an updated row from a resent one. Raises InputError."""
    row = _in_camel_case(row)
    part = _observation(row, version, source_url)
    part.is_root = row.get("isRootObservation") is True or not part.parent_id
    return Batch([part])


def read_score(row: Any) -> Batch:
    """Read one score, as feedback. Raises InputError."""
    if not isinstance(row, dict):
        raise InputError("a score must be an object")
    row = _in_camel_case(row)
    if isinstance(subject := row.get("subject"), dict):
        key = {"trace": "traceId", "session": "sessionId"}.get(str(subject.get("kind")))
        row |= {key: subject.get("id")} if key else {"traceId": first_value(subject, "traceId", "trace_id")}
    turn_id, session_id = _id(row, "traceId"), _id(row, "sessionId")
    if not (turn_id or session_id):
        raise InputError("a score needs a traceId or a sessionId")
    name, time = _required(row, "name"), _time(row, "updatedAt") or _time(row, "timestamp")
    session_id, comment = None if turn_id else session_id, text_of(row.get("comment"))
    score = Score(DEFAULT_PROJECT, name, _value(row), turn_id or None, session_id, _id(row, "id"), comment, time)
    score.any_project = True
    return Batch(scores=[score])


def read_event(event: Any) -> Batch:
    """Read one event of the ingestion API. Each holds only the fields that changed. Raises InputError."""
    if not isinstance(event, dict) or not isinstance(body := event.get("body"), dict):
        raise InputError("an event needs an id, a type and a body")
    subject, _, action = str(event.get("type")).partition("-")
    if subject == "score":
        return read_score({"timestamp": event.get("timestamp")} | body)
    if subject in ("sdk", "dataset"):
        batch = Batch()
        batch.dropped["dropped_logs"] += 1
        return batch
    if action not in ("create", "update"):
        raise InputError("type: must be such as trace-create, span-update or score-create")
    version = blake2b(_required(event, "id").encode(), digest_size=8).hexdigest()
    body = body | {"updatedAt": event.get("timestamp")}
    if subject == "trace":
        part = _trace(body, version, None)
        part.end = _time(body, "end_time")
        # A trace is announced before its steps run. Only an answer or an end says that it is over.
        part.is_root = part.end is not None or body.get("output") is not None
    else:
        part = _observation(body if subject == "observation" else body | {"type": subject}, version, None)
        part.kind = "span" if action == "create" else "update"
    return Batch([part])


def _trace(row: Row, version: str, source_url: str | None) -> Part:
    part = Part(DEFAULT_PROJECT, _required(row, "id"), "update", WHOLE_TRACE, start=_time(row, "timestamp"))
    return _filled(part, row, _OF_TRACE, "langfuse.trace.metadata", version, source_url)


def _observation(row: Row, version: str, source_url: str | None) -> Part:
    part = Part(DEFAULT_PROJECT, _required(row, "traceId"), "span", _required(row, "id"))
    part.parent_id = _id(row, "parentObservationId") or ""
    part.start, part.end = _time(row, "startTime"), _time(row, "endTime")
    part.attributes["langfuse.observation.type"] = (id_of(row.get("type")) or "span").lower()
    usage = parse_nested_json(row.get("usageDetails")) or parse_nested_json(row.get("usage"))
    if isinstance(usage, dict):
        if usage.get("unit") in (None, "TOKENS"):
            part.attributes["langfuse.observation.usage_details"] = usage
        row = {"totalCost": usage.get("totalCost")} | row
    # The server writes zero for a model whose price it does not know.
    total = number_of(first_value(row, "totalCost", "calculatedTotalCost"))
    if cost := parse_nested_json(row.get("costDetails")) or (total and {"total": total}):
        part.attributes["langfuse.observation.cost_details"] = cost
    return _filled(part, row, _OF_OBSERVATION, "langfuse.observation.metadata", version, source_url)


def _filled(part: Part, row: Row, names: dict[str, str], metadata_key: str, version: str, url: str | None) -> Part:
    part.name, part.updated = id_of(row.get("name")) or "", _time(row, "updatedAt")
    part.version = f"{version}@{part.updated or ''}"
    part.attributes |= {name: row[key] for key, name in names.items() if row.get(key) is not None}
    if isinstance(metadata := parse_nested_json(row.get("metadata")), dict):
        attributes, own = _split_metadata(metadata)
        part.attributes = _without_copies(attributes, row) | part.attributes
        part.attributes |= {f"{metadata_key}.{key}": value for key, value in own.items()}
    part.resource = {name: row[key] for key, name in _OF_RESOURCE.items() if row.get(key)}
    if url:
        part.resource[SOURCE_URL] = url
    return part


def _split_metadata(metadata: Row) -> tuple[Row, Row]:
    """Return the span's attributes, which the server files under metadata, and the application's own metadata.

    Version 3 nests them under `attributes`, and version 4 flattens them to `attributes.NAME`.
    """
    nested = parse_nested_json(metadata.get("attributes"))
    attributes, own = dict(nested) if isinstance(nested, dict) else {}, {}
    for key, value in metadata.items():
        group, dot, name = key.partition(".")
        if group == "attributes" and dot:
            attributes[name] = value
        elif group not in ("attributes", "resourceAttributes", "scope"):
            own[key] = value
    return attributes, own


def _without_copies(attributes: Row, row: Row) -> Row:
    """Drop the attributes that repeat the row's input or output, if the API may have cut any of them short."""
    for field, prefixes in _COPIES.items():
        copies = [key for key in attributes if key.startswith(prefixes)]
        if row.get(field) and any(len(str(attributes[key])) in TRUNCATED_LENGTHS for key in copies):
            attributes = {key: value for key, value in attributes.items() if not key.startswith(prefixes)}
    return attributes


def _value(score: Row) -> bool | float | str:
    value, kind = score.get("value"), str(score.get("dataType")).upper()
    if kind not in ("NUMERIC", "BOOLEAN") and (label := id_of(score.get("stringValue"))):
        return label
    if isinstance(value, bool) or (isinstance(value, str) and kind not in ("NUMERIC", "BOOLEAN")):
        return value
    if (number := number_of(value)) is not None:
        return bool(number) if kind == "BOOLEAN" else number
    if isinstance(value, str) and value:
        return value
    raise InputError("value: must be a number, a string, true or false")


def _in_camel_case(row: Row) -> Row:
    """Return the row with camelCase keys. Exports to blob storage, and the SDK's own models, use underscores."""
    spelled = {}
    for key, value in row.items():
        first, *rest = key.split("_")
        spelled[first + "".join(word.title() for word in rest)] = value
    return spelled


def _rows(value: Any) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _id(row: Row, key: str) -> str | None:
    if (id_ := id_of(row.get(key))) and len(id_) > MAX_ID_LENGTH:
        raise InputError(f"{key}: may have {MAX_ID_LENGTH} characters at most")
    return id_


def _required(row: Row, key: str) -> str:
    if not (id_ := _id(row, key)):
        raise InputError(f"{key}: is required")
    return id_


def _time(row: Row, key: str) -> int | None:
    try:
        return micros(_TIME.validate_python(row[key])) if row.get(key) else None
    except ValidationError:
        raise InputError(f"{key}: must be a time such as 2026-12-01T10:00:00Z") from None
