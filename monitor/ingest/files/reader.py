"""Makes batches of one file's rows."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import orjson

from monitor.core.errors import InputError
from monitor.core.part import Batch
from monitor.ingest.decoding.conversations import MAX_MESSAGES
from monitor.ingest.decoding.otlp_json import tempo_batches
from monitor.ingest.decoding.records import OTLP_KEYS, read_record
from monitor.ingest.files.date_order import with_date_order
from monitor.ingest.files.fields import fields_of
from monitor.ingest.files.langfuse_exports import read_export
from monitor.ingest.files.phoenix_exports import read_phoenix_span
from monitor.ingest.files.times import Times
from monitor.ingest.rows import Columns, Row
from monitor.privacy.key import keyed_hash
from monitor.store.occurrences import OccurrenceCounter

# An API's answer, or a session's download, holds its records under one of these.
WRAPPERS = ("data", "items", "turns", "traces", "conversations")
NO_INPUT = "input: is missing or empty; if its column has another name, add --map input=NAME"


@dataclass(frozen=True, slots=True)
class Item:
    """What one line or conversation of a file gave."""

    line: int
    size: int
    batch: Batch
    """Its `refused` says what is wrong with the line."""


@dataclass(slots=True)
class _Conversation:
    """A conversation that is being collected from a table with one row for each message."""

    line: int
    fields: dict[str, Any]
    messages: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0


class RowConverter:
    """Tells each row's kind from its fields, and converts it. One serves one file."""

    def __init__(self, key: bytes, columns: Columns, times: Times) -> None:
        self._key, self._columns, self._times = key, columns, times
        self._copies = OccurrenceCounter()
        self._open: _Conversation | None = None
        self.unused_columns: list[str] | None = None
        """Those of a table that were left out."""
        self.lacks_answers = False
        """A table had questions, and no column for answers."""

    def items(self, rows: Iterable[Row]) -> Iterator[Item]:
        """Yield what each row gives. A bad row gives an item with only the reason."""
        records = (inner for outer in rows for inner in self._unwrapped(outer))
        with closing(self._copies):
            for row, times in with_date_order(records, self._columns, self._times):
                try:
                    yield from self._read(row, times)
                except InputError as error:
                    yield Item(row.line, 0, Batch(refused=[str(error)]))
            yield from self._end_conversation()

    def _unwrapped(self, row: Row) -> list[Row]:
        inner = next((row.record[key] for key in WRAPPERS if isinstance(row.record.get(key), list)), None)
        if inner is None or not all(isinstance(record, dict) for record in inner):
            return [row]
        if {"input", "messages"} & self._columns.pick(row.record).keys():
            return [row]
        return [replace(row, record=record, size=row.size // len(inner)) for record in inner]

    def _read(self, row: Row, times: Times) -> Iterator[Item]:
        if row.error:
            raise InputError(row.error)
        if OTLP_KEYS.intersection(row.record) or tempo_batches(row.record):
            yield Item(row.line, row.size, self._batch(row.record))
            return
        if not self._columns.is_mapped and (batch := read_phoenix_span(row, times) or read_export(row)):
            yield Item(row.line, row.size, batch)
            return
        if row.from_table and self.unused_columns is None:
            self.unused_columns = self._columns.unused(row.record)
        fields = fields_of(row, self._columns, times)
        if "role" in fields and "output" not in fields:
            yield from self._add_message(row, fields)
        elif row.from_table and "input" in fields and not fields.keys() & {"output", "messages"}:
            self.lacks_answers = True
            # The id comes from the fields as the file has them, so that it is the same in every release.
            batch = read_record({"partial": True} | fields, self._key, partial(self._new_id, fields))
            yield Item(row.line, row.size, batch)
        elif fields.keys() & {"input", "messages"} or _is_feedback(fields):
            yield Item(row.line, row.size, self._batch(fields))
        else:
            raise InputError(NO_INPUT)

    def _batch(self, fields: dict[str, Any]) -> Batch:
        return read_record(fields, self._key, partial(self._new_id, fields))

    def _new_id(self, fields: dict[str, Any]) -> str:
        content = keyed_hash(self._key, "content", orjson.dumps(fields, option=orjson.OPT_SORT_KEYS).decode())
        return keyed_hash(self._key, "copy", f"{content}:{self._copies.add(content)}")

    def _add_message(self, row: Row, fields: dict[str, Any]) -> Iterator[Item]:
        if "session_id" not in fields:
            raise InputError("session_id: a row with a role is one message, so it must name its conversation")
        if self._open and self._open.fields["session_id"] != fields["session_id"]:
            yield from self._end_conversation()
        self._open = self._open or _Conversation(row.line, fields)
        if len(self._open.messages) <= MAX_MESSAGES:
            message = {name: fields.get(name) for name in ("role", "time", "feedback", "documents", "tool_calls")}
            self._open.messages.append(message | {"content": fields.get("input")})
            self._open.size += row.size

    def _end_conversation(self) -> Iterator[Item]:
        if not (ended := self._open):
            return
        self._open = None
        shared = {name: value for name, value in ended.fields.items() if name not in ("id", "input", "feedback")}
        try:
            if self._copies.add(keyed_hash(self._key, "session", f"{shared.get('project')} {shared['session_id']}")):
                raise InputError("this conversation began further up; sort the rows by conversation, then by time")
            batch = self._batch(shared | {"messages": ended.messages})
        except InputError as error:
            batch = Batch(refused=[str(error)])
        yield Item(ended.line, ended.size, batch)


def _is_feedback(fields: dict[str, Any]) -> bool:
    return "output" not in fields and bool(fields.keys() & {"value", "feedback"})
