"""The times of the turns that changed since their hour was counted, so that only their blocks are counted again.

Rows are only added and deleted, so transactions that change the same hour never wait for each other here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import BigInteger, Column, Connection, Index, Table, delete, select

from monitor.core.clock import HOUR, hour_of
from monitor.store.sql import Json, Serial, among, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import TurnSummary, turns

rollup_changes = Table(
    "rollup_changes",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("hour", BigInteger, nullable=False),
    Column("times", Json, nullable=False),
    Index(None, "stream", "hour"),
    info=NO_CUSTOMER_TEXT,
)


def add(db: Connection, heads: Iterable[TurnSummary]) -> list[tuple[int, int]]:
    """Record that these turns changed or were deleted, and return the (stream, hour) pairs that they are in."""
    by_hour: dict[tuple[int, int], list[tuple[str | None, int]]] = defaultdict(list)
    for head in heads:
        by_hour[head.stream, hour_of(head.time)].append((head.session_id, head.time))
    rows = [
        {"stream": stream, "hour": hour, "times": sorted(_with_later_turns(db, stream, hour, own))}
        for (stream, hour), own in by_hour.items()
    ]
    if rows:
        db.execute(rollup_changes.insert(), rows)
    return list(by_hour)


def read(db: Connection, stream: int, hour: int) -> tuple[list[int], list[int]]:
    """Return the pks of an hour's rows, and the sorted times whose blocks must be counted again."""
    c = rollup_changes.c
    rows = db.execute(select(c.pk, c.times).where(c.stream == stream, c.hour == hour)).all()
    times = {time for row in rows for time in row.times}
    # `add` could not see a later turn of the session that another transaction was storing at that moment.
    changed = select(turns.c.session_id, turns.c.time).where(among(db, turns.c.time, times), turns.c.stream == stream)
    times |= _with_later_turns(db, stream, hour, [(session, time) for session, time in db.execute(changed)])
    return [row.pk for row in rows], sorted(times)


def remove(db: Connection, pks: Collection[int]) -> None:
    """Delete the rows whose changes have been counted."""
    db.execute(delete(rollup_changes).where(among(db, rollup_changes.c.pk, pks)))


def _with_later_turns(db: Connection, stream: int, hour: int, changed: list[tuple[str | None, int]]) -> set[int]:
    """The times of these turns, and of their sessions' later turns in the hour, whose session sums depend on them."""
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
