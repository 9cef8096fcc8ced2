"""Arize Phoenix's spans: the table of `get_spans_dataframe`, saved as CSV or JSON, and the spans of its API."""

from typing import Any

from monitor.core.clock import micros
from monitor.core.errors import InputError
from monitor.core.json_values import id_of
from monitor.core.part import MAX_ID_LENGTH, Batch, Part
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import text_of
from monitor.ingest.files.times import Times
from monitor.ingest.rows import Row

# Phoenix keeps these as structures, which OpenInference flattens into one attribute for each leaf.
FLATTENED = ("llm.input_messages", "llm.output_messages", "retrieval.documents", "reranker.output_documents")
KEPT_WHOLE = ("metadata", "value", "arguments", "parameters", "invocation_parameters", "tags", "prompts")
NOTHING = (None, "", "nan", "NaN", "None")


def read_phoenix_span(row: Row, times: Times) -> Batch | None:
    """Return a row as one span, or None if it is not Phoenix's. Raises InputError."""
    record = row.record
    if isinstance(context := record.get("context"), dict) and "span_id" in context:
        record = record | {f"context.{key}": value for key, value in context.items()}
    if "context.trace_id" not in record:
        return None
    record = {name: value for name, value in record.items() if value not in NOTHING}
    span = Part("default", _id(record, "context.trace_id"), "span", _id(record, "context.span_id"))
    span.name, span.parent_id = id_of(record.get("name")) or "", id_of(record.get("parent_id")) or ""
    span.is_root = not span.parent_id
    span.start, span.end = (micros(times.read(record[k])) if k in record else None for k in ("start_time", "end_time"))
    if str(record.get("status_code")).upper().endswith("ERROR"):
        span.error = text_of(record.get("status_message")) or "error"
    if kind := id_of(record.get("span_kind")):
        span.attributes["openinference.span.kind"] = kind
    for name, value in record.items():
        if name == "attributes" or name.startswith("attributes."):
            _flatten(name.partition(".")[2], value, span.attributes)
    events = decode(record.get("events"))
    for event in events if isinstance(events, list) else ():
        if isinstance(event, dict) and isinstance(event.get("attributes"), dict):
            span.events.append({"name": str(event.get("name")), "attributes": event["attributes"]})
    return Batch([span])


def _id(record: dict[str, Any], name: str) -> str:
    if not (id_ := id_of(record.get(name))) or len(id_) > MAX_ID_LENGTH:
        raise InputError(f"{name}: is required, and may have {MAX_ID_LENGTH} characters at most")
    return id_


def _flatten(name: str, value: Any, attributes: dict[str, Any]) -> None:
    last = name.rpartition(".")[2]
    if name in ("", "tag.tags", "metadata", *FLATTENED):
        # NumPy prints an array's items with line breaks and no commas between them.
        value = decode(value.replace("}\n {", "}, {") if isinstance(value, str) else value)
    is_list = isinstance(value, list) and name.startswith(FLATTENED)
    if last in KEPT_WHOLE or not (is_list or isinstance(value, dict)):
        if name and value is not None:
            attributes[name] = value
        return
    for key, item in enumerate(value) if is_list else value.items():
        _flatten(f"{name}.{key}" if name else str(key), item, attributes)
