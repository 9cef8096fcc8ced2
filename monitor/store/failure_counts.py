"""Hourly counts of each failure mode. They are a cache of the `failures` table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    delete,
    func,
    select,
)

from monitor.core.clock import FOREVER, SECOND
from monitor.store import queues, rollup_changes, work
from monitor.store.failures import Failure, of_turns
from monitor.store.sql import Json, among, metadata
from monitor.store.text_policy import handled_by

DELAY_PER_FAILURE, LONGEST_DELAY = 300, 2 * SECOND
"""In microseconds. A busy hour gathers more changes before it is counted again."""


def _note_changes(db: Connection, changed: Iterable[Failure]) -> list[tuple[int, int]]:
    return rollup_changes.add(db, "failures", ((failure.stream, None, failure.time) for failure in changed))


def _on_erasure(db: Connection, pks: Collection[int]) -> None:
    """Have the hours recounted, which also takes the erased users out of their sketches."""
    hours = _note_changes(db, (failure for own in of_turns(db, pks).values() for failure in own))
    work.add(db, queues.COUNT_FAILURES, hours, work.AT_ONCE)


def count_columns() -> list[Column[Any]]:
    """Return the columns of a table of `ModeCount`."""
    return [
        *(Column(name, BigInteger, primary_key=True) for name in ("stream", "hour", "mode", "series")),
        Column("turns", Integer, nullable=False),
        Column("weight", Double, nullable=False),
        Column("session_squares", Double, nullable=False),
        Column("first_time", BigInteger, nullable=False),
        Column("last_time", BigInteger, nullable=False),
        Column("users", LargeBinary, nullable=False),
        Column("segments", Json, nullable=False),
    ]


failure_counts = Table(
    "failure_counts",
    metadata,
    *count_columns(),
    Index(None, "mode", "hour"),
    info=handled_by(erase=_on_erasure, expire=lambda _db, _pks: None),
)
_C = failure_counts.c


@dataclass(frozen=True, slots=True)
class ModeCount:
    """The turns of one mode that one series found, in one hour of one stream."""

    stream: int
    hour: int
    mode: int
    series: int
    turns: int
    weight: float
    """The sum of the turns' sampling weights, which estimates how many turns had the failure."""
    session_squares: float
    """The sum over sessions of the square of their weight, for the interval."""
    first_time: int
    last_time: int
    users: bytes
    """A sketch of the distinct users: see `monitor.failures.user_sketch`."""
    segments: list[tuple[int, int, float]]
    """For each segment, its pk, turns and weight."""

    @property
    def row(self) -> dict[str, Any]:
        """Its fields by name, for storing. `asdict` would copy each segment, which takes longer than counting it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, slots=True)
class ModeSpan:
    """When a mode was first and last seen, and in how many turns, over all time."""

    first_time: int
    last_time: int
    turns: int
    series: frozenset[int]


def save(db: Connection, stream: int, hour: int, counts: Sequence[ModeCount]) -> None:
    """Store an hour's counts in place of the earlier ones."""
    db.execute(delete(failure_counts).where(_C.stream == stream, _C.hour == hour))
    if counts:
        db.execute(failure_counts.insert(), [count.row for count in counts])


def read(db: Connection, stream: int, since: int, until: int, modes: Collection[int]) -> list[ModeCount]:
    """Return these modes' counts for the hours that start in a period."""
    wanted = (among(db, _C.mode, modes), _C.hour >= since, _C.hour < until, _C.stream == stream)
    return [ModeCount(*row) for row in db.execute(select(failure_counts).where(*wanted))]


def sums(db: Connection, stream: int, since: int, until: int) -> list[tuple[int, int, int, float]]:
    """Return the mode, series, turns and weight of all that failed in the hours that start in a period."""
    query = select(_C.mode, _C.series, func.sum(_C.turns), func.sum(_C.weight)).group_by(_C.mode, _C.series)
    rows = db.execute(query.where(_C.stream == stream, _C.hour >= since, _C.hour < until))
    return [(mode, series, int(turns), weight) for mode, series, turns, weight in rows]


def spans(db: Connection, modes: Collection[int]) -> dict[int, ModeSpan]:
    """Return the span of each of these modes that has been counted."""
    figures = (func.min(_C.first_time), func.max(_C.last_time), func.sum(_C.turns))
    query = select(_C.mode, _C.series, *figures).where(among(db, _C.mode, modes)).group_by(_C.mode, _C.series)
    found: dict[int, ModeSpan] = {}
    for mode, series, first, last, turns in db.execute(query):
        other = found.get(mode, ModeSpan(FOREVER, -FOREVER, 0, frozenset()))
        found[mode] = ModeSpan(
            min(first, other.first_time), max(last, other.last_time), int(turns) + other.turns, other.series | {series}
        )
    return found


def queue_recount(db: Connection, changed: Iterable[Failure], now: int) -> None:
    """Have the hours of these failures counted again. The more failures an hour has, the longer it waits."""
    for stream, hour in sorted(_note_changes(db, changed)):
        size = db.scalar(select(func.sum(_C.turns)).where(_C.stream == stream, _C.hour == hour)) or 0
        delay = min(LONGEST_DELAY, int(size) * DELAY_PER_FAILURE)
        work.add(db, queues.COUNT_FAILURES, [(stream, hour)], now + queues.GATHER_FOR + delay)


def move_all(db: Connection, source: int, target: int, now: int) -> None:
    """Give a mode's counts to another at once, where that has none of its own, and have the hours recounted."""
    recount_mode(db, source, now)
    other = failure_counts.alias("other")
    same = (other.c[name] == _C[name] for name in ("stream", "hour", "series"))
    is_taken = select(other.c.mode).where(other.c.mode == target, *same).exists()
    db.execute(failure_counts.update().where(_C.mode == source, ~is_taken).values(mode=target))


def recount_mode(db: Connection, mode: int, now: int) -> None:
    """Have every hour in which a mode was seen counted again."""
    rows = db.execute(select(_C.stream, _C.hour).where(_C.mode == mode).distinct())
    recount_hours(db, [(stream, hour) for stream, hour in rows], now)


def is_recounting(db: Connection, stream: int) -> bool:
    """Return whether turns have moved between modes, as in a merge, and the stream's counts do not show it yet."""
    return rollup_changes.has_whole_hours(db, "failures", stream)


def recount_hours(db: Connection, hours: Collection[tuple[int, int]], now: int) -> None:
    """Have these (stream, hour) pairs counted again in full."""
    rollup_changes.add_hours(db, "failures", hours)
    work.add(db, queues.COUNT_FAILURES, hours, now)
