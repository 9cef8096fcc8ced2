"""The times of the turns that changed since their hour was counted, so that only their blocks are counted again.

Rows are only added and deleted, so transactions that change the same hour never wait for each other here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

from sqlalchemy import BigInteger, Column, Connection, Index, Table, Text, delete, select, type_coerce

from monitor.core.clock import HOUR, hour_of
from monitor.store.sql import Json, Key, Serial, among, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turns

BlockKind = Literal["turns", "failures"]
"""What a block counts."""

rollup_changes = Table(
    "rollup_changes",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("hour", BigInteger, nullable=False),
    Column("kind", Key, nullable=False),
    # Empty if the whole hour must be counted again.
    Column("times", Json, nullable=False),
    Index(None, "stream", "hour"),
    info=NO_CUSTOMER_TEXT,
)


def add(db: Connection, kind: BlockKind, changed: Iterable[tuple[int, str | None, int]]) -> list[tuple[int, int]]:
    """Record that turns changed or were deleted, given as (stream, session id, time). Return their (stream, hour)."""
    by_hour: dict[tuple[int, int], list[tuple[str | None, int]]] = defaultdict(list)
    for stream, session, time in changed:
        by_hour[stream, hour_of(time)].append((session, time))
    rows = [
        {"stream": stream, "hour": hour, "kind": kind, "times": sorted(_with_later_turns(db, stream, hour, own))}
        for (stream, hour), own in by_hour.items()
    ]
    if rows:
        db.execute(rollup_changes.insert(), rows)
    return list(by_hour)


def add_hours(db: Connection, kind: BlockKind, hours: Collection[tuple[int, int]]) -> None:
    """Record that any turn of these (stream, hour) pairs may have changed."""
    if hours:
        db.execute(
            rollup_changes.insert(), [{"stream": s, "hour": hour, "kind": kind, "times": []} for s, hour in hours]
        )


def has_whole_hours(db: Connection, kind: BlockKind, stream: int) -> bool:
    """Return whether any hour of a stream that was given to `add_hours` has yet to be counted again."""
    c = rollup_changes.c
    query = select(c.pk).where(c.stream == stream, c.kind == kind, type_coerce(c.times, Text) == "[]")
    return db.scalar(query.limit(1)) is not None


def read(db: Connection, kind: BlockKind, stream: int, hour: int) -> tuple[list[int], list[int] | None]:
    """Return the pks of an hour's rows, and the sorted times whose blocks must be counted again, or None for all."""
    c = rollup_changes.c
    rows = db.execute(select(c.pk, c.times).where(c.stream == stream, c.hour == hour, c.kind == kind)).all()
    if not all(row.times for row in rows):
        return [row.pk for row in rows], None
    times = {time for row in rows for time in row.times}
    # `add` could not see a later turn of the session that another transaction was storing at that moment.
    changed = select(turns.c.session_id, turns.c.time).where(among(db, turns.c.time, times), turns.c.stream == stream)
    times |= _with_later_turns(db, stream, hour, [(session, time) for session, time in db.execute(changed)])
    return [row.pk for row in rows], sorted(times)


def remove(db: Connection, pks: Collection[int]) -> None:
    """Delete the rows whose changes have been counted."""
    db.execute(delete(rollup_changes).where(among(db, rollup_changes.c.pk, pks)))


def _with_later_turns(db: Connection, stream: int, hour: int, changed: list[tuple[str | None, int]]) -> set[int]:
    """Return the times of these turns and of their sessions' later turns in the hour, whose sums depend on them."""
    times, earliest = {time for _, time in changed}, dict[str, int]()
    for session, time in changed:
        if session:
            earliest[session] = min(time, earliest.get(session, time))
    if not earliest:
        return times
    t = turns.c
    query = select(t.session_id, t.time).where(among(db, t.session_id, earliest), t.stream == stream)
    later = db.execute(query.where(t.time > min(earliest.values()), t.time < hour + HOUR))
    return times | {time for session, time in later if time > earliest[session]}
