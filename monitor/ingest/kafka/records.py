"""Stores what a poll brought. What a record holds is told from its content, so a topic needs no setting."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from google.protobuf.message import DecodeError
from kafka.consumer.fetcher import ConsumerRecord
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from monitor.core.errors import InputError, UnavailableError
from monitor.core.part import Batch
from monitor.ingest import size_limits
from monitor.ingest.decoding import otlp
from monitor.ingest.decoding.records import read_record
from monitor.ingest.intake import accept
from monitor.ingest.kafka.progress import Unreadable, note_unreadable
from monitor.ingest.rows.documents import parse_record
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor

BYTES_PER_COMMIT = 2 * 2**20
# Confluent's Schema Registry puts a zero and a schema's four-byte id before each value.
REGISTRY_HEADER_BYTES = 5
# OTLP protobuf starts with a line feed, and its second byte may be a brace.
JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*[{\[]")


def store_records(monitor: Monitor, records: Sequence[ConsumerRecord]) -> None:
    """Store a poll's records, and note those that cannot be read. After UnavailableError, it is safe to call again."""
    group, size = [], 0
    for record in records:
        group.append(record)
        size += len(record.value or b"")
        if size >= BYTES_PER_COMMIT or record is records[-1]:
            _store(monitor, group)
            group, size = [], 0


def _store(monitor: Monitor, records: Sequence[ConsumerRecord]) -> None:
    batch, unreadable = Batch(), []
    try:
        for record in records:
            read = _read(record, monitor.key)
            if read.refused:
                unreadable.append(_unreadable(record, read.refused[0]))
                read.refused = []
            batch.extend(read)
        accept(monitor, batch)
    except UnavailableError:  # Every database error is one, so a record that met one is never skipped.
        raise
    except Exception as error:
        # A record that trips a fault of ours must not hold up its partition for ever.
        if len(records) > 1:
            for record in records:
                _store(monitor, [record])
            return
        unreadable = [_unreadable(records[0], f"storing it failed with {type(error).__name__}")]
    if unreadable:
        note_unreadable(monitor, unreadable)


def _unreadable(record: ConsumerRecord, cause: str) -> Unreadable:
    return Unreadable(record.topic, record.partition, record.offset, record.timestamp or 0, cause)


def _read(record: ConsumerRecord, key: bytes) -> Batch:
    body = record.value or b""
    try:
        if body[:1] == b"\0":  # Neither JSON nor protobuf starts so.
            if not JSON_START.match(body[REGISTRY_HEADER_BYTES:].lstrip()):
                raise InputError("it has Schema Registry's framing around Avro or protobuf; only JSON is read in it")
            return _read_json(record._replace(value=body[REGISTRY_HEADER_BYTES:]), key)
        if JSON_START.match(body):
            return _read_json(record, key)
        size_limits.check_protobuf(body, size_limits.TRACE_FIELDS)
        size_limits.check_protobuf(body, size_limits.LOG_FIELDS)
        with suppress(InputError):
            return otlp.read_traces(body) if _holds_spans(body) else otlp.read_logs(body)
        if JSON_START.match(body.lstrip()):
            return _read_json(record, key)
        raise InputError("it is neither JSON nor a readable OTLP request in protobuf")
    except InputError as error:
        return Batch(refused=[str(error)])


def _holds_spans(body: bytes) -> bool:
    """Return whether a protobuf body holds spans and not logs. They nest alike, but only a span starts with bytes."""
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        return False
    scopes = (by_scope for by_resource in request.resource_spans for by_scope in by_resource.scope_spans)
    return any(span.trace_id or span.start_time_unix_nano for by_scope in scopes for span in by_scope.spans)


def _read_json(record: ConsumerRecord, key: bytes) -> Batch:
    """Decode a Kafka record that holds JSON.

    Missing ids and times come from the record's place in the log, so that a second delivery changes nothing.
    """
    size_limits.check_json(record.value)
    try:
        batch, given = Batch(), parse_record(record.value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("not valid JSON in UTF-8") from None
    place = f"{record.topic} {record.partition} {record.offset} {record.timestamp}"
    for index, item in enumerate(given if isinstance(given, list) else [given]):
        try:
            batch.extend(read_record(item, key, partial(keyed_hash, key, "kafka", f"{place} {index}")))
        except InputError as error:
            batch.refused.append(str(error))
    if (record.timestamp or 0) > 0:
        for score in batch.scores:
            score.time = score.time or record.timestamp * 1000
    return batch
