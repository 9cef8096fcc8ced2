"""Purges the words of removed entries from SQLite's search index, in short steps.

FTS5 removes an entry by adding markers that repeat its words. Both stay until all segments are merged into one. Its
`secure-delete` option would avoid that, but needs SQLite 3.42, and makes the index unreadable to older versions.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, exc

from monitor.store import state

PAGES_IN_A_STEP = 250
"""Of about 4 kB each."""
IS_DUE, IS_RUNNING = "search.purge_is_due", "search.purge_is_running"
"""In `state`."""
STRUCTURE_ROW = 10
"""The row of `search_data` that lists the index's levels and their segments. fts5_index.c documents its format."""
COOKIE_BYTES = 4
ORDINARY_LEVELS = 16
"""Each level's segments are about four times as large as those of the one before, so growth alone needs fewer."""


@dataclass(frozen=True, slots=True)
class _Level:
    """One level of the index's segments."""

    is_merging: bool
    is_empty: bool
    encoded: bytes


def request(db: Connection) -> None:
    """Note that the index holds words that must go."""
    state.put(db, IS_DUE, True)


def is_running(db: Connection) -> bool:
    """Return whether a purge has begun and not ended."""
    return bool(state.get(db, IS_RUNNING))


def is_due(db: Connection, *, if_unknown: bool) -> bool:
    """Return whether a purge was requested. `if_unknown` stands for a store that has never had a purge or a request."""
    due = state.get(db, IS_DUE)
    return if_unknown if due is None else bool(due)


def begin(db: Connection) -> None:
    """Start to merge all segments into one. `advance` does the rest, and turns may be indexed in between."""
    # Without this, a merge of two or three segments can wait for ever behind as many new ones.
    _command(db, "usermerge", 2)
    # FTS5 leaves a lone segment as it is, markers and all. This adds another, which the savepoint writes out.
    db.exec_driver_sql("INSERT INTO search (rowid, words) VALUES (0, 'x')")
    db.exec_driver_sql("INSERT INTO search (search, rowid, words) VALUES ('delete', 0, 'x')")
    db.exec_driver_sql("SAVEPOINT purge")
    db.exec_driver_sql("RELEASE purge")
    _drop_empty_levels(db)
    _command(db, "merge", -PAGES_IN_A_STEP)
    state.put(db, IS_DUE, False)
    state.put(db, IS_RUNNING, True)


def advance(db: Connection) -> bool:
    """Do one step of the running purge, and return whether more are needed."""
    _command(db, "merge", PAGES_IN_A_STEP)
    has_more = any(level.is_merging for level in _read_structure(db)[2])
    state.put(db, IS_RUNNING, has_more)
    return has_more


def _command(db: Connection, name: str, argument: int) -> None:
    db.exec_driver_sql("INSERT INTO search (search, rank) VALUES (?, ?)", (name, argument))


def _drop_empty_levels(db: Connection) -> None:
    """Remove the empty levels that earlier full merges left. FTS5 has no command for this.

    It drops markers only in a merge into the last level, so empty levels at the end would keep the words. SQLite 3.40
    also adds two levels for each full merge, and reports an index with over 2,000 as malformed.
    """
    cookie, counts, levels = _read_structure(db)
    kept = [level for number, level in enumerate(levels) if number < ORDINARY_LEVELS or not level.is_empty]
    while kept and kept[-1].is_empty:
        kept.pop()
    if len(kept) == len(levels) or len(kept) > 0x7F:  # The count must fit a one-byte varint.
        return
    record = cookie + bytes([len(kept)]) + counts + b"".join(level.encoded for level in kept)
    try:
        db.exec_driver_sql("UPDATE search_data SET block = ? WHERE id = ?", (record, STRUCTURE_ROW))
    except exc.OperationalError as error:
        if "may not be modified" not in str(error):  # A build in SQLite's defensive mode refuses it.
            raise


def _read_structure(db: Connection) -> tuple[bytes, bytes, list[_Level]]:
    """Return the structure record's cookie, its encoded counts of segments and writes, and its levels."""
    record: bytes = db.exec_driver_sql("SELECT block FROM search_data WHERE id = ?", (STRUCTURE_ROW,)).scalar_one()
    numbers = _varints(record, COOKIE_BYTES)
    (level_count, counts_start), _, (_, start) = next(numbers), next(numbers), next(numbers)
    counts, levels = record[counts_start:start], []
    for _level in range(level_count):
        (merging, _end), (segments, end) = next(numbers), next(numbers)
        for _field in range(3 * segments):  # Each has an id, a first page and a last page.
            end = next(numbers)[1]
        levels.append(_Level(merging > 0, segments == 0, record[start:end]))
        start = end
    return record[:COOKIE_BYTES], counts, levels


def _varints(record: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Yield each of SQLite's variable-length integers, and the offset after it. None here reaches 2**56."""
    number = 0
    for end, byte in enumerate(record[start:], start + 1):
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number, end
            number = 0
