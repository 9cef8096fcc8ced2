"""The queue between stages: one row for each thing that a stage must look at again.

A row is added in the transaction that makes it necessary, leased by a job, and removed in the
transaction that writes the job's result. Nothing follows an increasing id, so a late commit is never missed.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    Table,
    case,
    delete,
    func,
    select,
    update,
)

from monitor.core.clock import FOREVER, MINUTE, SECOND
from monitor.store.sql import Key, chunks, insert, insert_missing, metadata
from monitor.store.text_policy import BUILT_IN

WorkKey = tuple[Any, ...]
AT_ONCE = 0

work = Table(
    "work",
    metadata,
    Column("stage", Key, primary_key=True),
    Column("key", Key, primary_key=True),
    Column("due", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("changed", Boolean, nullable=False),
    Column("lease", BigInteger, nullable=False, server_default="0"),
    Column("leased_until", BigInteger, nullable=False, server_default="0"),
    Column("leased_since", BigInteger, nullable=False, server_default=str(FOREVER)),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Index(None, "stage", "due"),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)


@dataclass(frozen=True, slots=True)
class Lease:
    stage: str
    key: WorkKey
    token: int
    since: int
    """The earliest turn time that the changes behind this row touch."""
    attempts: int
    """How often the row was claimed without being finished, this time included."""


def _spelled(key: WorkKey) -> str:
    return orjson.dumps(key).decode()


def _least(a: ColumnElement[int], b: ColumnElement[int]) -> ColumnElement[int]:
    return case((a < b, a), else_=b)


def add(db: Connection, stage: str, keys: Iterable[WorkKey] | Mapping[WorkKey, int], due: int) -> None:
    """Queue keys, each with its `since` if a mapping is given. Of two due times, the earlier wins."""
    since = keys if isinstance(keys, Mapping) else dict.fromkeys(keys, FOREVER)
    _upsert(db, stage, [(key, due, time) for key, time in since.items()], keep_earlier=True)


def postpone(db: Connection, stage: str, due: Mapping[WorkKey, int]) -> None:
    """Queue keys for these times, even those that were due sooner."""
    _upsert(db, stage, [(key, time, FOREVER) for key, time in due.items()], keep_earlier=False)


def _upsert(db: Connection, stage: str, rows: Sequence[tuple[WorkKey, int, int]], *, keep_earlier: bool) -> None:
    if not rows:
        return
    statement = insert(db, work)
    new = statement.excluded
    changes = {
        "due": case((work.c.changed, _least(work.c.due, new.due)), else_=new.due) if keep_earlier else new.due,
        "since": _least(work.c.since, new.since),
        "changed": new.changed,
    }
    spelled = sorted((_spelled(key), due, since) for key, due, since in rows)
    db.execute(
        statement.on_conflict_do_update(index_elements=["stage", "key"], set_=changes),
        [{"stage": stage, "key": key, "due": due, "since": since, "changed": True} for key, due, since in spelled],
    )


def add_if_absent(db: Connection, stage: str, key: WorkKey, due: int) -> None:
    insert_missing(db, work, [{"stage": stage, "key": _spelled(key), "due": due, "since": FOREVER, "changed": True}])


def make_due_now(db: Connection, stage: str) -> None:
    """Make all that is queued for a stage due `AT_ONCE`, ahead of whatever comes later."""
    db.execute(update(work).where(work.c.stage == stage).values(due=AT_ONCE))


def _claimable(stage: str, now: int, due_by: int) -> list[ColumnElement[bool]]:
    return [work.c.stage == stage, work.c.due <= due_by, work.c.leased_until <= now]


def any_claimable(db: Connection, stage: str, now: int, due_by: int) -> bool:
    return db.scalar(select(work.c.key).where(*_claimable(stage, now, due_by)).limit(1)) is not None


def claim(db: Connection, stage: str, *, now: int, due_by: int, until: int, limit: int, isolate: bool) -> list[Lease]:
    """Lease the rows that have been due longest. With `isolate`, one that failed twice comes alone."""
    token = secrets.randbits(62) + 1
    free = db.execute(
        select(work.c.key, work.c.attempts)
        .where(*_claimable(stage, now, due_by))
        .order_by(work.c.due)
        .limit(limit)
        .with_for_update(skip_locked=True)
    ).all()
    keys = [key for key, attempts in free if attempts < 2 or not isolate] or [key for key, _ in free[:1]]
    rows = db.execute(
        update(work)
        .where(work.c.stage == stage, work.c.key.in_(keys))
        .values(
            lease=token,
            leased_until=until,
            leased_since=_least(work.c.since, work.c.leased_since),
            since=FOREVER,
            changed=False,
            attempts=work.c.attempts + 1,
        )
        .returning(work.c.key, work.c.leased_since, work.c.attempts)
    )
    return [Lease(stage, tuple(orjson.loads(key)), token, since, attempts) for key, since, attempts in sorted(rows)]


def _held(leases: Sequence[Lease]) -> list[ColumnElement[bool]]:
    keys = [_spelled(lease.key) for lease in leases]
    return [work.c.stage == leases[0].stage, work.c.key.in_(keys), work.c.lease == leases[0].token]


def _lock(db: Connection, leases: Sequence[Lease]) -> list[WorkKey]:
    keys = db.scalars(select(work.c.key).where(*_held(leases)).order_by(work.c.key).with_for_update())
    return [tuple(orjson.loads(key)) for key in keys]


def finish(db: Connection, leases: Sequence[Lease]) -> set[WorkKey]:
    """End leases from one claim, and return the keys still held: only their results may be written.

    A row that was queued again meanwhile stays, so its stage will run once more.
    """
    if not leases:
        return set()
    held = set(_lock(db, leases))
    db.execute(delete(work).where(*_held(leases), ~work.c.changed))
    db.execute(update(work).where(*_held(leases)).values(lease=0, leased_until=0, leased_since=FOREVER, attempts=0))
    return held


def extend(db: Connection, leases: Sequence[Lease], until: int) -> None:
    if leases and _lock(db, leases):
        db.execute(update(work).where(*_held(leases)).values(leased_until=until))


def next_try(lease: Lease, now: int) -> int:
    """Waits double with each attempt, up to a minute."""
    return now + min(SECOND << min(lease.attempts - 1, 6), MINUTE)


def retry(db: Connection, leases: Sequence[Lease], at: int) -> None:
    """Give leases from one claim back unfinished. Nobody takes them before `at`."""
    if leases and _lock(db, leases):
        db.execute(update(work).where(*_held(leases)).values(lease=0, leased_until=at))


def remove(db: Connection, stage: str, keys: Iterable[WorkKey]) -> None:
    for chunk in chunks(map(_spelled, keys)):
        db.execute(delete(work).where(work.c.stage == stage, work.c.key.in_(chunk)))


def count_due(db: Connection, stage: str, due_by: int) -> int:
    return db.scalar(select(func.count()).where(work.c.stage == stage, work.c.due <= due_by)) or 0


def any_running(db: Connection, stages: Sequence[str], now: int) -> bool:
    leased = (work.c.stage.in_(stages), work.c.lease != 0, work.c.leased_until > now)
    return db.scalar(select(work.c.key).where(*leased).limit(1)) is not None
