"""Failures: one row for each thing that went wrong in a turn, with the failure mode that it belongs to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    Table,
    bindparam,
    delete,
    func,
    select,
    union,
    update,
)

from monitor.core.clock import FOREVER
from monitor.store.labels import labels
from monitor.store.signals import signals
from monitor.store.sql import Key, among, insert_rows, metadata
from monitor.store.text_policy import cleared_on_expiry
from monitor.store.traces import traces
from monitor.store.turns import turn_column, turns
from monitor.store.verdicts import RARE, probability_of, verdicts
from monitor.store.work import work

# In place of a mode's pk, so that one index serves the modes and each kind of ungrouped failure.
WAITING = 0
"""The model has not read it yet."""
ONE_OFF = -1
"""It is like no mode and no other failure."""
UNMATCHED_REQUEST = -2
"""It has only a signal, and too few users have opened a session with a request like its own."""

# In place of a series' pk.
EVERY_TURN = 0
"""Any turn would have shown it: an error, a signal or a user's comment."""
BY_PEOPLE = -1
"""Only a person who happened to read the turn could have found it."""

# What a failure says is read from its turn. Its key holds only keyed hashes of words.
failures = Table(
    "failures",
    metadata,
    turn_column(),
    Column("source", Key, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("series", BigInteger, nullable=False),
    Column("key", Key),
    Column("mode", BigInteger, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("read_in_call", Integer, nullable=False),
    Index(None, "mode", "time"),
    Index(None, "stream", "time"),
    info=cleared_on_expiry(key=None),
    sqlite_with_rowid=False,
)
_F = failures.c


@dataclass(frozen=True, slots=True)
class Failure:
    """One thing that went wrong in one turn."""

    turn: int
    source: str
    """What found it, which is unique within the turn: `error:0`, `judge:NAME`, `label`, `comment` or `request`."""
    stream: int
    time: int
    series: int
    """The pk of the series that failed the turn, EVERY_TURN or BY_PEOPLE."""
    key: str | None = None
    """The hash of its fingerprint or category, or the hashes of its request's words. None if the model groups it."""
    mode: int = WAITING
    pinned: bool = False
    """A person chose its mode."""
    read_in_call: int = 0
    """The number of the project's last grouping call that held it."""


@dataclass(frozen=True, slots=True)
class SeenFailure:
    """A failure, with who met it and where."""

    failure: Failure
    user: str
    """The user, or else the session, or else the turn."""
    session: str
    segments: tuple[int, ...]
    probability: float
    """The chance that its judge had of seeing the turn, if that is a model judge."""
    session_id: str | None = None


def needing_grouping(db: Connection, pks: Collection[int]) -> list[int]:
    """Return those of the turns that failed, raised a signal, or did so when they were last grouped."""
    if not pks:
        return []
    failed = select(verdicts.c.turn).where(among(db, verdicts.c.turn, pks), verdicts.c.status == "fail")
    others = (select(table.c.turn).where(among(db, table.c.turn, pks)) for table in (signals, labels, failures))
    return list(db.scalars(union(failed, *others)))


def failed_between(db: Connection, after: int, last: int) -> list[int]:
    """Return the turns with a pk over `after`, up to `last`, that failed or raised a signal."""
    failed = select(verdicts.c.turn).where(RARE, verdicts.c.status == "fail", verdicts.c.turn.between(after + 1, last))
    others = (select(table.c.turn).where(table.c.turn.between(after + 1, last)) for table in (signals, labels))
    return list(db.scalars(union(failed, *others)))


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[Failure]]:
    """Return each turn's failures. A turn with none maps to an empty list."""
    found = defaultdict(list)
    for row in db.execute(select(failures).where(among(db, _F.turn, pks)).order_by(_F.turn, _F.source)):
        found[row.turn].append(Failure(*row))
    return found


def replace(db: Connection, pks: Collection[int], given: Sequence[Failure]) -> None:
    """Store these failures in place of all that the turns had."""
    db.execute(delete(failures).where(among(db, _F.turn, pks)))
    insert_rows(db, failures, [astuple(failure) for failure in given])


def save_groups(db: Connection, changed: Iterable[Failure]) -> None:
    """Store the mode, `pinned` and `read_in_call` of failures that exist."""
    rows = [
        {"t": f.turn, "s": f.source, "mode": f.mode, "pinned": f.pinned, "read_in_call": f.read_in_call}
        for f in changed
    ]
    if rows:
        db.execute(update(failures).where(_F.turn == bindparam("t"), _F.source == bindparam("s")), rows)


def move_all(db: Connection, source: int, target: int, keys: Collection[str] | None = None) -> None:
    """Move a mode's failures to another: all of them, or those with these keys that no person has placed."""
    only = [] if keys is None else [among(db, _F.key, keys), ~_F.pinned]
    db.execute(update(failures).where(_F.mode == source, *only).values(mode=target))


def _of_mode(mode: int, streams: Collection[int] | None, since: int) -> list[ColumnElement[bool]]:
    # Adding zero keeps the planner on the mode's index, which is by far the smaller.
    return [_F.mode == mode, _F.time >= since, *([] if streams is None else [(_F.stream + 0).in_(streams)])]


def _seen(
    db: Connection, *wanted: ColumnElement[bool], order: Any = None, limit: int | None = None
) -> list[SeenFailure]:
    about = (turns.c.user_id, turns.c.session_id, turns.c.segments, probability_of(_F.series))
    query = select(failures, *about).join_from(failures, turns).where(*wanted).order_by(order).limit(limit)
    found = []
    for *own, user_id, session_id, segments, probability in db.execute(query):
        session = f"session {session_id}" if session_id else f"turn {own[0]}"
        user = f"user {user_id}" if user_id else session
        found.append(SeenFailure(Failure(*own), user, session, tuple(segments), probability or 1.0, session_id))
    return found


def latest(
    db: Connection,
    mode: int,
    limit: int,
    *,
    streams: Collection[int] | None = None,
    since: int = -FOREVER,
    until: int = FOREVER,
    with_text: bool = False,
) -> list[SeenFailure]:
    """Return a mode's latest failures, newest first. `with_text` leaves out the turns whose text has expired."""
    has_text = select(~traces.c.expired).where(traces.c.pk == _F.turn).scalar_subquery()
    wanted = [*_of_mode(mode, streams, since), _F.time < until, *([has_text] if with_text else [])]
    return _seen(db, *wanted, order=_F.time.desc(), limit=limit)


def earliest(
    db: Connection, mode: int, limit: int, since: int = -FOREVER, streams: Collection[int] | None = None
) -> list[SeenFailure]:
    """Return a mode's first failures from `since` on, oldest first."""
    return _seen(db, *_of_mode(mode, streams, since), order=_F.time, limit=limit)


def between(db: Connection, stream: int, since: int, until: int) -> list[SeenFailure]:
    """Return all of a stream's failures in a period, in no order."""
    return _seen(db, _F.stream == stream, _F.time >= since, _F.time < until)


def count_between(db: Connection, stream: int, since: int, until: int, at_most: int) -> int:
    """Return the number of a stream's failures in a period, counting no further than `at_most`."""
    some = select(_F.time).where(_F.stream == stream, _F.time >= since, _F.time < until).limit(at_most)
    return db.scalar(select(func.count()).select_from(some.subquery())) or 0


def in_sessions(db: Connection, stream: int, ids: Collection[str], since: int, until: int) -> list[SeenFailure]:
    """Return the failures of some of a stream's sessions in a period, in no order."""
    if not ids or since >= until:
        return []
    t = turns.c
    return _seen(db, among(db, t.session_id, ids), t.stream == stream, t.time >= since, t.time < until)


def count_others(
    db: Connection, mode: int, streams: Collection[int], series: Collection[int], since: int, until: int, most: int
) -> int:
    """Count, up to `most`, the failures that these series found in a period and that are not in this mode."""
    wanted = (_F.stream.in_(streams), _F.time >= since, _F.time < until, _F.series.in_(series), _F.mode != mode)
    return db.scalar(select(func.count()).select_from(select(_F.turn).where(*wanted).limit(most).subquery())) or 0


def seen_on(db: Connection, pks: Collection[int]) -> list[SeenFailure]:
    """Return these turns' failures, in no order."""
    return _seen(db, among(db, _F.turn, pks)) if pks else []


def queued_since(db: Connection, stage: str) -> int:
    """Return the time of the oldest turn that a stage has yet to look at, or FOREVER if it has none."""
    oldest = select(func.min(work.c.since), func.min(work.c.leased_since)).where(work.c.stage == stage)
    return int(min(FOREVER if time is None else time for time in db.execute(oldest).one()))


def failed_by(db: Connection, series: int, stream: int, since: int, until: int, limit: int) -> list[SeenFailure]:
    """Return a period's latest failures that a series found, with the errors of the turns that it failed."""
    own = (verdicts.c.turn == _F.turn, verdicts.c.series == series, verdicts.c.status == "fail")
    found = (_F.series == series) | ((_F.series == EVERY_TURN) & select(verdicts.c.turn).where(*own).exists())
    period = (_F.stream == stream, _F.time >= since, _F.time < until)
    return _seen(db, *period, found, order=_F.time.desc(), limit=limit)


def latest_times(db: Connection, mode: int, since: int, limit: int) -> list[int]:
    """Return the times of a mode's latest failures, oldest first. It reads only the index."""
    return list(db.scalars(select(_F.time).where(*_of_mode(mode, None, since)).order_by(_F.time.desc()).limit(limit)))[
        ::-1
    ]
