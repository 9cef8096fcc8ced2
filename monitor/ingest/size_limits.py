"""Counts what a request holds before it is parsed, since two bytes of a body can become 200 in memory."""

from collections import Counter
from contextlib import suppress

import numpy as np

from monitor.core.errors import TooLargeError

MAX_ITEMS = 100_000
"""Spans, log records, turns or pieces of feedback in one request."""
MAX_VALUES = 2_000_000
"""Attributes, events, links and list elements in one protobuf request; objects and arrays in one JSON request."""
MAX_JSON_ELEMENTS = 8_000_000
TOO_MANY_ITEMS = f"a request may have {MAX_ITEMS:,} spans or records at most; send smaller batches"
TOO_MANY_VALUES = f"a request may have {MAX_VALUES:,} attributes, events and other values at most; send smaller batches"

# For each OTLP message, the fields that hold other messages. Logs and traces differ only in their innermost record.
_ENVELOPE = {
    "request": {1: "by_resource"},
    "by_resource": {1: "resource", 2: "by_scope"},
    "by_scope": {1: "scope", 2: "record"},
    "resource": {1: "attribute", 3: "other"},
    "scope": {3: "attribute"},
    "attribute": {2: "attribute_value"},
    "attribute_value": {5: "array", 6: "map"},
    "element": {5: "array", 6: "map"},
    "array": {1: "element"},
    "map": {1: "attribute"},
    "event": {3: "attribute"},
    "link": {4: "attribute"},
    "other": {},
}
TRACE_FIELDS = _ENVELOPE | {"record": {9: "attribute", 11: "event", 13: "link"}}
LOG_FIELDS = _ENVELOPE | {"record": {5: "attribute_value", 6: "attribute"}}
_ITEMS = ("by_resource", "by_scope", "record")
_SINGULAR = ("resource", "scope", "attribute_value", "array", "map")
_SMALLEST_WORTH_OPENING = 8
# Every message starts with a tag whose low bits say "length-delimited" (2), so those bytes bound their number.
_NOT_A_TAG = bytes(byte for byte in range(256) if byte & 7 != 2)
_PIECE_BYTES = 2**20


def check_protobuf(body: bytes, fields: dict[str, dict[int, str]]) -> None:
    """Raise TooLargeError if an OTLP request has too many records or values. A malformed one is left to the parser."""
    pieces = (body[start : start + _PIECE_BYTES] for start in range(0, len(body), _PIECE_BYTES))
    most_messages = sum(len(piece.translate(None, _NOT_A_TAG)) for piece in pieces)
    if most_messages > MAX_ITEMS:
        # Reading every attribute in Python is slow, so it is done only if there could be too many.
        shallow = {name: fields[name] for name in ("request", "by_resource", "by_scope")}
        with suppress(IndexError):
            _count_messages(body, fields if most_messages > MAX_VALUES else shallow)


def _count_messages(body: bytes, fields: dict[str, dict[int, str]]) -> None:
    items: Counter[str] = Counter()
    outer: list[tuple[int, dict[int, str]]] = []
    values, at, end, inner = 0, 0, len(body), fields["request"]
    while True:
        while at >= end:
            if not outer:
                return
            end, inner = outer.pop()
        tag, at = (body[at], at + 1) if body[at] < 0x80 else _varint(body, at)
        if tag & 7 != 2:
            at = _varint(body, at)[1] if tag & 7 == 0 else at + {1: 8, 5: 4}.get(tag & 7, 0)
            continue
        size, at = (body[at], at + 1) if body[at] < 0x80 else _varint(body, at)
        kind = inner.get(tag >> 3)
        if kind in _ITEMS:
            items[kind] += 1
            if items[kind] > MAX_ITEMS:
                raise TooLargeError(TOO_MANY_ITEMS)
        elif kind and kind not in _SINGULAR and (values := values + 1) > MAX_VALUES:
            raise TooLargeError(TOO_MANY_VALUES)
        if kind in fields and (size >= _SMALLEST_WORTH_OPENING or kind in _ITEMS):
            outer.append((end, inner))
            end, inner = at + size, fields[kind]
        else:
            at += size


def _varint(body: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        value |= (body[at + length] & 0x7F) << 7 * length
        if body[at + length] < 0x80:
            return value, at + length + 1
    raise IndexError


def check_json(body: bytes) -> None:
    """Raise TooLargeError if a JSON body has too many objects, arrays or elements outside its strings."""
    if body.count(b"{") + body.count(b"[") <= MAX_VALUES and body.count(b",") <= MAX_JSON_ELEMENTS:
        return
    unescaped = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    containers = elements = 0
    in_string = np.False_
    for start in range(0, len(unescaped), _PIECE_BYTES):
        piece = unescaped[start : start + _PIECE_BYTES]
        quoted = np.logical_xor.accumulate(piece == ord('"')) ^ in_string
        structure, in_string = piece[~quoted].tobytes(), quoted[-1]
        containers += structure.count(b"{") + structure.count(b"[")
        elements += structure.count(b",")
        if containers > MAX_VALUES or elements > MAX_JSON_ELEMENTS:
            raise TooLargeError(TOO_MANY_VALUES)
