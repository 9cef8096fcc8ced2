"""OTLP's JSON encoding. Protobuf's own JSON parser expects base64 where OTLP has hex ids, and is far slower."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from monitor.core.errors import InputError
from monitor.core.json_values import number_of, parse_json
from monitor.core.part import Part
from monitor.ingest.preprocessing.strip_media import media_note

# Each level of an attribute's value takes up to four levels here.
MAX_DEPTH = 200
BASE64_ID = re.compile(r"[\w+/-]{11}=|[\w+/-]{22}==", re.ASCII)
OTHER_BODIES = {
    ("input", "output", "messages", "question"): "; this looks like a turn record, which goes to /api/v1/turns",
    ("turn_id", "value"): "; this looks like feedback, which goes to /api/v1/feedback",
    ("resourceSpans",): "; these are traces, which go to /v1/traces",
    ("resourceLogs",): "; these are logs, which go to /v1/logs",
    ("resourceMetrics",): "; these are metrics, which go to /v1/metrics",
}
Object = dict[str, Any]


def spans(body: bytes | Object) -> Iterator[Part]:
    """Yield the spans of a trace request, or of Grafana Tempo's export. Raises InputError."""
    for span, resource, library in _records(body, "resourceSpans", "scopeSpans", "spans"):
        status = _object(span, "status")
        failed = status.get("code") in (2, "STATUS_CODE_ERROR")
        yield Part(
            "",
            _id(span, "traceId"),
            "span",
            id=_id(span, "spanId"),
            parent_id=_id(span, "parentSpanId"),
            name=_text(span, "name"),
            start=_time(span, "startTimeUnixNano"),
            end=_time(span, "endTimeUnixNano"),
            error=(_text(status, "message") or "error") if failed else None,
            attributes=_attributes(span),
            resource=resource,
            events=[{"name": _text(e, "name"), "attributes": _attributes(e)} for e in _objects(span, "events")],
            library=library,
        )


def logs(body: bytes | Object) -> Iterator[Part]:
    """Yield the records of a logs request. Raises InputError."""
    for record, resource, library in _records(body, "resourceLogs", "scopeLogs", "logRecords"):
        yield Part(
            "",
            _id(record, "traceId"),
            "log",
            parent_id=_id(record, "spanId"),
            name=_text(record, "eventName"),
            start=_time(record, "timeUnixNano") or _time(record, "observedTimeUnixNano"),
            attributes=_attributes(record) | {"body": _value(_object(record, "body"))},
            resource=resource,
            library=library,
        )


def _records(body: bytes | Object, resources: str, scopes: str, records: str) -> Iterator[tuple[Object, Object, str]]:
    request = body if isinstance(body, dict) else parse_json(body or b"{}", MAX_DEPTH)
    if not isinstance(request, dict):
        raise InputError(_not_otlp(request[0] if isinstance(request, list) and request else {}, resources))
    if resources.replace("resource", "resource_").lower() in request:
        raise InputError(f"OTLP JSON has its keys in lowerCamelCase, such as {resources}")
    if resources == "resourceSpans" and (batches := tempo_batches(request)):
        request = {resources: batches}
    if request and resources not in request:
        raise InputError(_not_otlp(request, resources))
    for by_resource in _objects(request, resources):
        resource = _attributes(_object(by_resource, "resource"))
        # Tempo keeps the names that OTLP had before its version 1.
        for by_scope in _objects(by_resource, scopes) or _objects(by_resource, "instrumentationLibrarySpans"):
            library = _text(_object(by_scope, "scope") or _object(by_scope, "instrumentationLibrary"), "name")
            for record in _objects(by_scope, records):
                yield record, resource, library


def tempo_batches(export: Object) -> Any:
    """Return the spans by resource in an export of Grafana Tempo, or None if this is not one."""
    trace = inner if isinstance(inner := export.get("trace"), dict) else export
    listed = trace.get("batches") or trace.get("resourceSpans")
    first = listed[0] if isinstance(listed, list) and listed else None
    return listed if isinstance(first, dict) and first.keys() & {"scopeSpans", "instrumentationLibrarySpans"} else None


def _not_otlp(given: Any, resources: str) -> str:
    """Return the error message for a body that is not this kind of OTLP request, with advice on where to send it."""
    keys = given.keys() if isinstance(given, dict) else set()
    advice = next((advice for marks, advice in OTHER_BODIES.items() if keys & set(marks)), "")
    return f"an OTLP request must be a JSON object with {resources}{advice}"


def _id(owner: Object, key: str) -> str:
    """Return an id in hex. Protobuf's JSON printer writes base64, and Tempo drops a trace id's leading zeros."""
    text = _text(owner, key)
    if BASE64_ID.fullmatch(text):
        return b64decode(text, b"-_").hex()
    return text.lower().zfill(32) if key == "traceId" and 29 <= len(text) < 32 else text.lower()


def _attributes(owner: Object, key: str = "attributes") -> Object:
    return {_text(pair, "key"): _value(_object(pair, "value")) for pair in _objects(owner, key)}


def _value(value: Object) -> Any:
    for kind, given in value.items():
        match kind:
            case _ if given is None:
                continue
            case "stringValue" | "boolValue":
                return given
            case "intValue":
                return _integer(value, kind, -(2**63), 2**63)
            case "doubleValue":
                return given if (number := number_of(given)) is None else number
            case "arrayValue":
                return [_value(item) for item in _objects(_object(value, kind), "values")]
            case "kvlistValue":
                return _attributes(_object(value, kind), "values")
            case "bytesValue":
                return media_note(None, len(_text(value, kind)) * 3 // 4)
    return None


def _time(owner: Object, key: str) -> int | None:
    return _integer(owner, key, 0, 2**64) // 1000 or None


def _integer(owner: Object, key: str, least: int, beyond: int) -> int:
    try:
        if least <= (number := int(owner.get(key) or 0)) < beyond:
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"{key}: must be a 64-bit integer")


def _text(owner: Object, key: str) -> str:
    if isinstance(value := owner.get(key) or "", str):
        return value
    raise InputError(f"{key}: must be a string")


def _object(owner: Object, key: str) -> Object:
    if isinstance(value := owner.get(key) or {}, dict):
        return value
    raise InputError(f"{key}: must be an object")


def _objects(owner: Object, key: str) -> list[Object]:
    if isinstance(value := owner.get(key) or [], list) and all(type(item) is dict for item in value):
        return value
    raise InputError(f"{key}: must be an array of objects")
