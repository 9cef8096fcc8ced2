"""The records of a file: JSON Lines, JSON, CSV or TSV, gzipped or not. It is read as a stream, once."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

from monitor.core.errors import InputError
from monitor.ingest.rows.columns import Columns
from monitor.ingest.rows.documents import json_lines, json_values
from monitor.ingest.rows.row import MAX_RECORD_CHARACTERS, Row
from monitor.ingest.rows.tables import table_rows

__all__ = ["Columns", "Row", "read_rows"]

HEAD_CHARACTERS = 2**16
GZIP = b"\x1f\x8b"
NOT_TEXT = {
    b"PK\x03\x04": "this is a workbook or a zip archive: save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "this is an Excel workbook: save it as CSV",
    b"PAR1": "this is a Parquet file: convert it to JSON Lines or CSV",
}
TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
# An array of objects, or an object that is spread over several lines.
JSON_DOCUMENT = re.compile(r'\s*(\[\s*[{\]]|\{[ \t]*[\r\n]\s*")')
JSON_LINE = re.compile(r'^[ \t]*\{[ \t]*"[^"]', re.MULTILINE)


def read_rows(file: BinaryIO, columns: Columns, *, name: str = "", encoding: str | None = None) -> Iterator[Row]:
    """Yield each record, or why it is bad. `columns` tell a table's header from the titles above it.

    Raises InputError where the rest of the file cannot be read. The rows before that are good.
    """
    try:
        text = _text(file, encoding)
        head = text.read(HEAD_CHARACTERS)
        is_table = TABLE_NAME.search(name)
        if not is_table and JSON_DOCUMENT.match(head):
            yield from json_values(head, text)
            return
        head += text.readline(MAX_RECORD_CHARACTERS)
        lines = chain(io.StringIO(head, newline=""), iter(lambda: text.readline(MAX_RECORD_CHARACTERS + 1), ""))
        if not is_table and (JSON_NAME.search(name) or JSON_LINE.search(head)):
            yield from json_lines(lines)
        elif head.strip():
            yield from table_rows(head, lines, columns)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the gzip data is damaged or cut short") from None
    except UnicodeError:
        raise InputError("the text is cut short, or is in another encoding: name it with --encoding") from None


def _text(file: BinaryIO, encoding: str | None) -> io.TextIOWrapper:
    data: io.BufferedReader[Any] = io.BufferedReader(file)
    if data.peek(2).startswith(GZIP):
        data = io.BufferedReader(gzip.GzipFile(fileobj=data))
    start = data.peek(4)[:4]
    if start in NOT_TEXT:
        raise InputError(NOT_TEXT[start])
    try:
        # Bytes that do not decode are kept, so that they spoil only their own record.
        return io.TextIOWrapper(data, encoding or json.detect_encoding(start), "surrogateescape", newline="")
    except LookupError:
        raise InputError(f"--encoding: '{encoding}' is unknown; try cp1251, cp1252 or utf-16") from None
