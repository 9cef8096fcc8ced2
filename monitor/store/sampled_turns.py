"""An index from which a hash sample of a busy stream's sessions is read, without reading its other turns.

Each session has a level: half of all sessions have at least 1, a quarter at least 2, and so on. The turns with at
least some level are therefore a sample that keeps sessions whole. Only the higher levels are indexed.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, SmallInteger, Table, bindparam, delete, select

from monitor.store.sql import insert_rows, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

if TYPE_CHECKING:
    from monitor.store.turns import TurnSummary

LOWEST_INDEXED, HIGHEST = 2, 16

# Like `members`, it has no foreign key, which would need a second index. `turns.unlist` deletes its rows.
sampled_turns = Table(
    "sampled_turns",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("level", SmallInteger, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("turn", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


def level_of(session_id: str | None, turn_id: str) -> int:
    """Return a turn's level. Levels are stored, so this function never changes."""
    digest = blake2b((session_id or turn_id).encode(), digest_size=2, person=b"level").digest()
    return HIGHEST - int.from_bytes(digest).bit_length()


def _rows(heads: Iterable["TurnSummary"]) -> list[tuple[int, int, int, int]]:
    rows = ((head.stream, level_of(head.session_id, head.id), head.time, head.pk) for head in heads)
    return [row for row in rows if row[1] >= LOWEST_INDEXED]


def add(db: Connection, heads: Iterable["TurnSummary"]) -> None:
    """Index turns that are being stored."""
    insert_rows(db, sampled_turns, _rows(heads))


def remove(db: Connection, heads: Iterable["TurnSummary"]) -> None:
    """Take turns out of the index."""
    if rows := [dict(zip(sampled_turns.c.keys(), row, strict=True)) for row in _rows(heads)]:
        db.execute(delete(sampled_turns).where(*(column == bindparam(column.name) for column in sampled_turns.c)), rows)


def in_sample(stream: int, level: int, since: int, until: int) -> list[ColumnElement[bool]]:
    """Return the conditions for a period's rows with at least this level. Both times are included."""
    c = sampled_turns.c
    # A list, so that the database seeks to the period within each level.
    return [c.stream == stream, c.level.in_(range(level, HIGHEST + 1)), c.time >= since, c.time <= until]


def highest_level_with(db: Connection, stream: int, since: int, until: int, turns: int) -> int | None:
    """Return the highest level whose sample of a period has this many turns, if any indexed one does."""
    query = select(sampled_turns.c.level).where(*in_sample(stream, LOWEST_INDEXED, since, until))
    level: int | None = db.scalar(query.order_by(sampled_turns.c.level.desc()).offset(turns - 1).limit(1))
    return level
