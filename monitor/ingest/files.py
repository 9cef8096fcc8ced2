"""Imports JSON Lines of turns and conversations."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import orjson

from monitor.context import Monitor
from monitor.errors import InputError
from monitor.ingest.conversations import turns_of
from monitor.ingest.intake import accept
from monitor.ingest.part import Batch
from monitor.ingest.records import batch_of, read_turn
from monitor.ingest.values import parse_json
from monitor.privacy.key import keyed_hash

PARTS_PER_COMMIT = 500


def import_lines(monitor: Monitor, lines: Iterable[bytes], complain: Callable[[int, str], None]) -> Counter[str]:
    """Store the good lines, and report each bad one with its number. Returns counts: `read`, `new` and `bad`."""
    counts: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    batch = Batch()

    def commit() -> None:
        counts.update(read=len(batch.parts), new=accept(monitor, batch).new_parts)

    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                batch.extend(_read(parse_json(line), monitor.key, copies))
        except InputError as error:
            complain(number, str(error))
            batch.refused.append(f"line {number}: {error}")
            counts["bad"] += 1
        if len(batch.parts) >= PARTS_PER_COMMIT:
            commit()
            batch = Batch()
    commit()
    return counts


def _read(record: Any, key: bytes, copies: Counter[str]) -> Batch:
    id_ = ""
    if isinstance(record, dict) and record.get("id") in (None, ""):
        content = keyed_hash(key, "content", orjson.dumps(record, option=orjson.OPT_SORT_KEYS).decode())
        id_ = keyed_hash(key, "copy", f"{content}:{copies[content]}")
        copies[content] += 1
    if not (isinstance(record, dict) and "messages" in record and "input" not in record):
        return read_turn(record, key, id_)
    batch = Batch()
    for turn in turns_of(record, id_):
        batch.extend(batch_of(turn, key))
    return batch
