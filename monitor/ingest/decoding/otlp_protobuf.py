"""OTLP's protobuf encoding."""

from collections.abc import Callable, Iterable, Iterator
from math import isfinite
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from monitor.core.errors import InputError
from monitor.core.part import Part
from monitor.ingest.preprocessing.strip_media import media_note

M = TypeVar("M", bound=Message)


def spans(body: bytes) -> Iterator[Part]:
    """Yield the spans of a trace request. Raises InputError."""
    shared = dict[str, str]().setdefault
    for by_resource in _parse(ExportTraceServiceRequest, body).resource_spans:
        resource = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_spans:
            library = by_scope.scope.name
            for span in by_scope.spans:
                status = span.status
                yield Part(
                    "",
                    span.trace_id.hex(),
                    "span",
                    id=span.span_id.hex(),
                    parent_id=span.parent_span_id.hex(),
                    name=span.name,
                    start=span.start_time_unix_nano // 1000 or None,
                    end=span.end_time_unix_nano // 1000 or None,
                    error=(status.message or "error") if status.code == Status.STATUS_CODE_ERROR else None,
                    attributes=_span_attributes(span.attributes, shared),
                    resource=resource,
                    events=[{"name": e.name, "attributes": _attributes(e.attributes)} for e in span.events],
                    library=library,
                )


def logs(body: bytes) -> Iterator[Part]:
    """Yield the records of a logs request. Raises InputError."""
    for by_resource in _parse(ExportLogsServiceRequest, body).resource_logs:
        resource = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_logs:
            for record in by_scope.log_records:
                yield Part(
                    "",
                    record.trace_id.hex(),
                    "log",
                    parent_id=record.span_id.hex(),
                    name=record.event_name,
                    start=(record.time_unix_nano or record.observed_time_unix_nano) // 1000 or None,
                    attributes=_attributes(record.attributes) | {"body": _value(record.body)},
                    resource=resource,
                    library=by_scope.scope.name,
                )


def _parse(request: type[M], body: bytes) -> M:
    try:
        return request.FromString(body)
    except DecodeError:
        raise InputError("the body is not an OTLP request in protobuf; it may be cut short") from None


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _span_attributes(pairs: Iterable[KeyValue], shared: Callable[[str, str], str]) -> dict[str, Any]:
    """Do as `_attributes`, but let equal texts be one object. History repeats, and later steps then compare less."""
    return {
        shared(key := pair.key, key): shared(text, text) if (text := pair.value.string_value) else _value(pair.value)
        for pair in pairs
    }


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return media_note(None, len(value.bytes_value))
        case "double_value" if not isfinite(value.double_value):
            return str(value.double_value)
        case _:
            return getattr(value, kind) if kind else None
