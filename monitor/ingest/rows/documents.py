"""JSON records: one a line, or the members of an array."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from monitor.core.errors import InputError
from monitor.core.json_values import MAX_DEPTH, parse_json
from monitor.ingest.decoding import otlp_json
from monitor.ingest.rows.row import Row, check_decoded, check_size

CHUNK_CHARACTERS = 2**18
BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
OTLP_START = re.compile(r'\s*\{\s*(?:"resource(?:Spans|Logs)"|"batches")')


def parse_record(text: str) -> Any:
    """Parse one record. OTLP's JSON takes four levels for each level of a value, so it may nest deeper."""
    return parse_json(text, otlp_json.MAX_DEPTH if OTLP_START.match(text) else MAX_DEPTH)


def json_lines(lines: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each line that is not blank."""
    for number, line in enumerate(lines, 1):
        check_size(line, number)
        # A byte-order mark turns up mid-file where files were joined.
        if text := line.strip().removeprefix("\ufeff").removesuffix(","):
            yield _row(number, text)


def json_values(buffer: str, rest: TextIO) -> Iterator[Row]:
    """Yield the objects of an array, or those that follow each other. Memory holds only one at a time."""
    decoder, at, line, open_arrays = json.JSONDecoder(parse_int=str), 0, 1, 0
    while True:
        gap = BETWEEN_RECORDS.match(buffer, at)
        assert gap
        at, line = gap.end(), line + gap[0].count("\n")
        open_arrays += gap[0].count("[") - gap[0].count("]")
        try:
            _, end = decoder.raw_decode(buffer, at)
        except RecursionError:
            raise InputError(f"line {line}: JSON may be nested {MAX_DEPTH} deep at most") from None
        except json.JSONDecodeError as error:
            unread = buffer[at:]
            # The record may only go on past the buffer. A fault that a line end follows is a real one.
            if buffer.find("\n", error.pos) < 0:
                check_size(unread, line)
                if more := rest.read(max(CHUNK_CHARACTERS, len(unread))):
                    buffer, at = unread + more, 0
                    continue
            if unread:
                line += buffer.count("\n", at, error.pos)
                raise InputError(f"line {line}: not valid JSON: {error.msg}; nothing after it was read") from None
            if open_arrays:
                raise InputError(f"line {line}: the array is not closed, so the file may be cut short") from None
            return
        yield _row(line, buffer[at:end])
        at, line = end, line + buffer.count("\n", at, end)


def _row(line: int, text: str) -> Row:
    try:
        check_decoded(text)
        record = parse_record(text)
    except InputError as error:
        return Row(line, error=str(error))
    return (
        Row(line, record, size=len(text))
        if isinstance(record, dict)
        else Row(line, error="a record must be a JSON object")
    )
