"""Stores the hourly totals, and reads the turns and verdicts from which they are computed.

Each hour with turns has a row in `rollups`. A busy hour is also split into blocks, and a busy block into shorter ones.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Index, LargeBinary, Table, delete, func, select

from monitor.core.clock import HOUR, hour_of
from monitor.store.outcomes import outcomes
from monitor.store.rollup_changes import BlockKind
from monitor.store.segments import Segment, segments
from monitor.store.signals import signals
from monitor.store.sql import Key, among, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import members, turns
from monitor.store.verdicts import judge_probabilities, verdict_values, verdicts

rollups = Table(
    "rollups",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("hour", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=NO_CUSTOMER_TEXT,
)

blocks = Table(
    "rollup_blocks",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("kind", Key, primary_key=True),
    Column("width", BigInteger, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=NO_CUSTOMER_TEXT,
)

# The totals of the turns that retention deleted. They are part of the hour's rollup, and cannot be counted again.
expired_totals = Table(
    "expired_totals",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("hour", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    # The period that the deleted turns lay in, both ends included.
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Index(None, "hour"),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Facts:
    """What is counted about some turns of one stream."""

    turns: list[Any]
    """The counted columns of `turns`."""
    counted: int
    """How many of `turns`, from the first, are to be counted. The rest are other turns of their sessions."""
    verdicts: list[Any]
    """(turn, series, status)"""
    signals: list[Any]
    """(turn, name)"""
    outcomes: list[Any]
    """(turn, name, value)"""
    values: list[Any]
    """(turn, series, score or choice)"""
    own_probabilities: list[Any]
    """(turn, series, probability), for the judges that have a rate of their own"""


COUNTED = ("pk", "session_id", "segments", "probability", "input_tokens", "output_tokens", "cost_usd", "latency_ms")


def _period(stream: int, since: int, until: int) -> list[ColumnElement[bool]]:
    return [turns.c.stream == stream, turns.c.time >= since, turns.c.time < until]


def _turns(db: Connection, *wanted: ColumnElement[bool]) -> list[Any]:
    return list(db.execute(select(*(turns.c[name] for name in COUNTED)).where(*wanted)).all())


def _of_same_sessions(db: Connection, own: list[Any], stream: int, since: int, until: int) -> list[Any]:
    sessions = {row.session_id for row in own if row.session_id}
    if not sessions or since >= until:
        return []
    return _turns(db, among(db, turns.c.session_id, sessions), *_period(stream, since, until))


def _facts(db: Connection, own: list[Any], others: list[Any]) -> Facts:
    pks = [row.pk for row in own + others]
    queries = (
        select(verdicts.c.turn, verdicts.c.series, verdicts.c.status),
        select(signals.c.turn, signals.c.name),
        select(outcomes),
        select(verdict_values),
        select(*judge_probabilities.c["turn", "series", "probability"]),
    )
    rows = (db.execute(q.where(among(db, q.selected_columns.turn, pks))).all() if pks else () for q in queries)
    return Facts(own + others, len(own), *map(list, rows))


def facts(db: Connection, stream: int, since: int, until: int, sessions_since: int) -> Facts:
    """Return the facts of a period's turns, with the earlier turns of their sessions from `sessions_since` on."""
    own = _turns(db, *_period(stream, since, until))
    return _facts(db, own, _of_same_sessions(db, own, stream, sessions_since, since))


def facts_of_turns(db: Connection, stream: int, hour: int, pks: Collection[int]) -> Facts:
    """Return the facts of some turns of one hour, with the other turns of their sessions in that hour."""
    own, chosen = _turns(db, among(db, turns.c.pk, pks)), set(pks)
    others = _of_same_sessions(db, own, stream, hour, hour + HOUR)
    return _facts(db, own, [row for row in others if row.pk not in chosen])


def count_turns(db: Connection, stream: int, since: int, until: int, at_most: int) -> int:
    """Return the number of turns in a period, counting no further than `at_most`."""
    some = select(turns.c.time).where(*_period(stream, since, until)).limit(at_most)
    return db.scalar(select(func.count()).select_from(some.subquery())) or 0


def save(db: Connection, stream: int, hour: int, body: bytes | None) -> None:
    """Store an hour's totals, or delete them if `body` is None."""
    if body is None:
        db.execute(delete(rollups).where(rollups.c.stream == stream, rollups.c.hour == hour))
    else:
        upsert(db, rollups, [{"stream": stream, "hour": hour, "body": body}])


def read(db: Connection, stream: int, since: int, until: int) -> Iterator[tuple[int, bytes]]:
    """Return the totals of the hours that start in a period, oldest first."""
    query = select(rollups.c.hour, rollups.c.body).where(
        rollups.c.stream == stream, rollups.c.hour >= since, rollups.c.hour < until
    )
    return iter(db.execute(query.order_by(rollups.c.hour)))


def save_blocks(db: Connection, kind: BlockKind, stream: int, bodies: Mapping[tuple[int, int], bytes | None]) -> None:
    """Store blocks' totals, given by width and start. A body of None deletes its block."""
    c, own = blocks.c, {"stream": stream, "kind": kind}
    for width, start in (key for key, body in bodies.items() if body is None):
        db.execute(delete(blocks).where(c.stream == stream, c.kind == kind, c.width == width, c.start == start))
    upsert(db, blocks, [own | {"width": w, "start": at, "body": body} for (w, at), body in bodies.items() if body])


def read_blocks(db: Connection, kind: BlockKind, stream: int, width: int, since: int, until: int) -> dict[int, bytes]:
    """Return the totals of the blocks of one width that start in a period, by start."""
    c = blocks.c
    query = select(c.start, c.body).where(c.stream == stream, c.kind == kind, c.width == width)
    return dict(db.execute(query.where(c.start >= since, c.start < until)).all())


def save_expired(db: Connection, stream: int, hour: int, body: bytes, times: Collection[int]) -> None:
    """Store the totals of all the turns that retention has deleted from an hour. `times` are the latest batch's."""
    c = expired_totals.c
    earlier = db.execute(select(c.first_time, c.last_time).where(c.stream == stream, c.hour == hour)).first() or ()
    period = {"first_time": min([*times, *earlier]), "last_time": max([*times, *earlier])}
    upsert(db, expired_totals, [{"stream": stream, "hour": hour, "body": body} | period])


def expired_periods(db: Connection, hours: Collection[int]) -> dict[tuple[str, str, int], range]:
    """Return the times between the first and last deleted turns of these hours, by project, environment and hour."""
    c = expired_totals.c
    query = select(segments.c.project, segments.c.environment, c.hour, c.first_time, c.last_time)
    rows = db.execute(query.where(segments.c.pk == c.stream, among(db, c.hour, hours)))
    return {(project, environment, hour): range(first, last + 1) for project, environment, hour, first, last in rows}


def _lost_no_turns() -> ColumnElement[bool]:
    """Return the condition that retention has deleted no turn of a segment's stream from the time of its use."""
    stream, c = segments.alias("stream"), expired_totals.c
    same_place = (stream.c.project == segments.c.project, stream.c.environment == segments.c.environment)
    overlaps = (c.hour > segments.c.first_time - HOUR, c.hour <= segments.c.last_time)
    return ~select(c.hour).where(*same_place, stream.c.dimension == "", c.stream == stream.c.pk, *overlaps).exists()


def drop_empty_segments(db: Connection, *among_these: ColumnElement[bool]) -> None:
    """Delete those of some segments that have no turns, unless the totals of deleted turns may name them."""
    is_empty = ~select(members.c.turn).where(members.c.segment == segments.c.pk).exists()
    db.execute(delete(segments).where(*among_these, is_empty, _lost_no_turns()))


def drop_empty_values(db: Connection, stream: Segment, dimension: str) -> None:
    """Delete the segments of one dimension of a stream that have no turns."""
    s = segments.c
    drop_empty_segments(db, s.project == stream.project, s.environment == stream.environment, s.dimension == dimension)


def read_expired(db: Connection, stream: int, hour: int) -> bytes | None:
    """Return the totals of the turns that retention has deleted from an hour, if there are any."""
    c = expired_totals.c
    body: bytes | None = db.scalar(select(c.body).where(c.stream == stream, c.hour == hour))
    return body


def last_expired_hour(db: Connection, stream: int, since: int, until: int) -> int | None:
    """Return the latest hour that overlaps a period and from which retention has deleted turns."""
    c = expired_totals.c
    query = select(func.max(c.hour)).where(c.stream == stream, c.hour >= hour_of(since), c.hour < until)
    hour: int | None = db.scalar(query)
    return hour
