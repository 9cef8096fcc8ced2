"""OTLP requests as parts."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from monitor.errors import InputError
from monitor.ingest.conventions import identify
from monitor.ingest.part import Batch, Part


def read_traces(body: bytes) -> Batch:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise InputError("the body is not an OTLP trace request in protobuf; it may be cut short") from None
    batch = Batch()
    for by_resource in request.resource_spans:
        resource = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_spans:
            for span in by_scope.spans:
                if any(span.trace_id) and any(span.span_id):
                    batch.parts.append(identify(_part(span, resource, by_scope.scope.name)))
                else:
                    batch.refused.append("a span needs a trace id and a span id")
    return batch


def _part(span: Span, resource: dict[str, Any], library: str) -> Part:
    return Part(
        project=str(resource.get("turnwatch.project") or "default"),
        trace_id=span.trace_id.hex(),
        kind="span",
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex(),
        is_root=not any(span.parent_span_id),
        name=span.name,
        start=span.start_time_unix_nano // 1000 or None,
        end=span.end_time_unix_nano // 1000 or None,
        error=(span.status.message or "error") if span.status.code == Status.STATUS_CODE_ERROR else None,
        attributes=_attributes(span.attributes),
        resource=resource,
        events=[{"name": event.name, "attributes": _attributes(event.attributes)} for event in span.events],
        library=library,
    )


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return f"<{len(value.bytes_value)} bytes>"
        case _:
            return getattr(value, kind) if kind else None
