"""The queue between stages: one row for each thing that a stage must look at again.

A row is added in the transaction that makes it necessary, leased by a job, and removed in the
transaction that writes the job's result. Nothing follows an increasing id, so a late commit is never missed.

A batch that fails twice is split, again and again, until the row at fault is alone. After a few more tries that row
is set aside until a person asks for a retry. A process may die in a batch, so each claim records beforehand what
should happen if the batch never comes back.

Receivers and side-by-side jobs change the queues only as they commit: see `at_commit`.
"""

import math
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    Select,
    Table,
    Text,
    bindparam,
    case,
    delete,
    false,
    func,
    literal,
    select,
    update,
)

from monitor.core.clock import FOREVER, MINUTE, SECOND
from monitor.store import at_commit
from monitor.store.engine import WriteConflictError
from monitor.store.sql import Key, among, column_of, insert, insert_missing, is_postgres, metadata, rows_from_arrays
from monitor.store.text_policy import BUILT_IN

WorkKey = tuple[Any, ...]
AT_ONCE = 0
SPLIT_INTO = 4
MAX_TRIES_ALONE = 4
SET_ASIDE = FOREVER
"""The `leased_until` of a row that is set aside."""
QUEUES_BY_TURN = ("settle", "signals", "sample", "judge", "group_failures", "langfuse_scores", "evaluation_events")
"""Few transactions want the same row of these, and they take longest to write."""
NO_FAILURES = {"batch_limit": None, "tries_alone": 0}
_QUEUED = ("stage", "key", "due", "since", "changed")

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
    # The largest batch in which to try the row again. It is null unless the row is leased or its last batch failed.
    Column("batch_limit", Integer),
    Column("tries_alone", Integer, nullable=False, server_default="0"),
    Index(None, "stage", "due"),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)


@dataclass(frozen=True, slots=True)
class Lease:
    """A job's temporary hold on one row. `token` is the same for all the rows of one claim."""

    stage: str
    key: WorkKey
    token: int
    since: int
    """The earliest turn time that the changes behind this row touch."""
    attempts: int
    """How often the row was claimed without being finished, this time included."""
    due: int = AT_ONCE


@dataclass(frozen=True, slots=True)
class _Change:
    """A write to some rows of one queue. It locks them in the order of their keys."""

    stage: str
    keys: Sequence[str]
    apply: Callable[[], object]


def _change(db: Connection, stage: str, keys: Sequence[str], apply: Callable[[], object]) -> None:
    place = at_commit.QUEUES_BY_TURN if stage in QUEUES_BY_TURN else at_commit.QUEUES_BY_STREAM
    at_commit.write(db, (place, stage), _apply_changes, _Change(stage, keys, apply))


def _apply_changes(db: Connection, changes: list[_Change]) -> None:
    stage, created = changes[0].stage, set[str]()
    if len(changes) > 1 and is_postgres(db):
        # Each change keeps to the order, but not all together. So lock all rows first, creating those that are missing.
        rows = [(stage, key, FOREVER, FOREVER, False) for key in sorted({key for c in changes for key in c.keys})]
        statement = insert(db, work).from_select(_QUEUED, rows_from_arrays(work.c[_QUEUED], rows))
        statement = statement.on_conflict_do_update(index_elements=_QUEUED[:2], set_={"due": 0}, where=false())
        created.update(db.scalars(statement.returning(work.c.key)))
    for change in changes:
        change.apply()
    if created:
        db.execute(delete(work).where(work.c.stage == stage, among(db, work.c.key, created), ~work.c.changed))


def _encode_key(key: WorkKey) -> str:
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
    statement = statement.on_conflict_do_update(index_elements=_QUEUED[:2], set_=changes)
    encoded = sorted((stage, _encode_key(key), due, since, True) for key, due, since in rows)

    def apply() -> None:
        if is_postgres(db):
            db.execute(statement.from_select(_QUEUED, rows_from_arrays(work.c[_QUEUED], encoded)))
        else:
            db.execute(statement, [dict(zip(_QUEUED, row, strict=True)) for row in encoded])

    _change(db, stage, [row[1] for row in encoded], apply)


def add_if_absent(db: Connection, stage: str, key: WorkKey, due: int) -> None:
    """Queue a key unless it is queued already."""
    insert_missing(db, work, [{"stage": stage, "key": _encode_key(key), "due": due, "since": FOREVER, "changed": True}])


def make_due_now(db: Connection, stage: str) -> None:
    """Make all that is queued for a stage due `AT_ONCE`, ahead of whatever comes later."""
    db.execute(update(work).where(work.c.stage == stage).values(due=AT_ONCE))


def _claimable(
    stage: str | ColumnElement[str], now: int | ColumnElement[int], due_by: int | ColumnElement[int]
) -> list[ColumnElement[bool]]:
    return [work.c.stage == stage, work.c.due <= due_by, work.c.leased_until <= now]


# These are asked of every job again and again, and building a query takes longer than running it.
_OF_STAGE = work.c.stage == bindparam("stage")
_ONE_CLAIMABLE = (
    select(work.c.key).where(*_claimable(bindparam("stage"), bindparam("now"), bindparam("due_by"))).limit(1)
)
_OLDEST_DUE = (
    select(work.c.due)
    .where(_OF_STAGE, work.c.due <= bindparam("now"), work.c.leased_until != SET_ASIDE)
    .where((work.c.leased_until <= bindparam("now")) | work.c.batch_limit.is_not(None))
    .order_by(work.c.due)
    .limit(1)
)
_COUNT_SET_ASIDE = select(func.count()).where(_OF_STAGE, work.c.leased_until == SET_ASIDE)
_COUNT_DUE = select(func.count()).where(_OF_STAGE, work.c.due <= bindparam("due_by"), work.c.leased_until != SET_ASIDE)


def any_claimable(db: Connection, stage: str, now: int, due_by: int) -> bool:
    """Return whether `claim` would find a row."""
    return db.scalar(_ONE_CLAIMABLE, {"stage": stage, "now": now, "due_by": due_by}) is not None


def stages_with_work(db: Connection, stages: Iterable[str], now: int) -> set[str]:
    """Return those of these stages that have a row to claim now."""
    stage = column_of(db, stages, Text)
    # Not EXISTS, which PostgreSQL may turn into a join that reads the whole backlog.
    first = select(work.c.due).where(*_claimable(stage, now, now)).order_by(work.c.due).limit(1).correlate_except(work)
    return set(db.scalars(select(stage).where(first.scalar_subquery().is_not(None))))


def claim(db: Connection, stage: str, *, now: int, due_by: int, until: int, limit: int, isolate: bool) -> list[Lease]:
    """Lease the rows that have been due longest. With `isolate`, rows of a failed batch come in smaller batches."""
    token = secrets.randbits(62) + 1
    free = db.execute(
        select(work.c.key, work.c.batch_limit, work.c.tries_alone)
        .where(*_claimable(stage, now, due_by))
        .order_by(work.c.due)
        .limit(limit)
        .with_for_update(skip_locked=True)
    ).all()
    if isolate and (exhausted := [row.key for row in free if row.tries_alone >= MAX_TRIES_ALONE]):
        # Their process died each time, so nothing called `fail`.
        chosen = update(work).where(work.c.stage == stage, work.c.key.in_(exhausted))
        db.execute(chosen.values(lease=0, leased_until=SET_ASIDE))
        return claim(db, stage, now=now, due_by=due_by, until=until, limit=limit, isolate=isolate)
    if not free:
        return []
    batch_limit = free[0].batch_limit if isolate else None
    keys = [row.key for row in free if not isolate or row.batch_limit == batch_limit][:batch_limit]
    rows = db.execute(
        update(work)
        .where(work.c.stage == stage, among(db, work.c.key, keys))
        .values(
            lease=token,
            leased_until=until,
            leased_since=_least(work.c.since, work.c.leased_since),
            since=FOREVER,
            changed=False,
            attempts=work.c.attempts + 1,
            # One failure may be chance, such as a restart, so the second try is of the whole batch.
            batch_limit=math.ceil(len(keys) / SPLIT_INTO) if batch_limit else len(keys),
            tries_alone=work.c.tries_alone + int(isolate and len(keys) == 1),
        )
        .returning(work.c.key, work.c.leased_since, work.c.attempts, work.c.due)
    )
    return [Lease(stage, tuple(orjson.loads(key)), token, *rest) for key, *rest in sorted(rows)]


def _keys_of(leases: Sequence[Lease]) -> list[str]:
    return [_encode_key(lease.key) for lease in leases]


def _held(db: Connection, leases: Sequence[Lease]) -> list[ColumnElement[bool]]:
    return [work.c.stage == leases[0].stage, among(db, work.c.key, _keys_of(leases)), work.c.lease == leases[0].token]


def _in_order(*wanted: ColumnElement[bool]) -> Select[Any]:
    return select(work.c.key).where(*wanted).order_by(work.c.key)


def finish(db: Connection, leases: Sequence[Lease]) -> set[WorkKey]:
    """End leases from one claim, and return the keys still held: only their results may be written.

    A row that was queued again meanwhile stays, so its stage will run once more. A side-by-side transaction locks the
    rows only as it commits, and raises WriteConflictError then if it has lost one of them.
    """
    if not leases:
        return set()
    own, may_lose = _held(db, leases), at_commit.is_collecting(db) and is_postgres(db)
    held = db.scalars(_in_order(*own) if may_lose else _in_order(*own).with_for_update()).all()

    def release() -> None:
        if may_lose and db.scalars(_in_order(*own).with_for_update()).all() != held:
            raise WriteConflictError("another process took over the batch")
        if db.execute(delete(work).where(*own, ~work.c.changed)).rowcount < len(held):
            released = {"lease": 0, "leased_until": 0, "leased_since": FOREVER, "attempts": 0}
            db.execute(update(work).where(*own).values(**released, **NO_FAILURES))

    if held:
        _change(db, leases[0].stage, held, release)
    return {tuple(orjson.loads(key)) for key in held}


def _update_held(db: Connection, leases: Sequence[Lease], values: Mapping[str, Any], *, wait: bool = True) -> None:
    def apply() -> None:
        keys = db.scalars(_in_order(*_held(db, leases)).with_for_update(skip_locked=not wait)).all()
        db.execute(update(work).where(work.c.stage == leases[0].stage, among(db, work.c.key, keys)).values(values))

    if leases:
        _change(db, leases[0].stage, _keys_of(leases), apply)


def extend(db: Connection, leases: Sequence[Lease], until: int) -> None:
    """Renew those of one claim's leases that are still held. A row that is being written waits for the next renewal."""
    _update_held(db, leases, {"leased_until": until}, wait=False)


def next_try(lease: Lease, now: int) -> int:
    """Return when to try a row again. The wait doubles with each attempt, up to a minute."""
    return now + min(SECOND << min(lease.attempts - 1, 6), MINUTE)


def retry(db: Connection, leases: Sequence[Lease], at: int) -> None:
    """Give leases from one claim back unfinished, through no fault of the rows. Nobody takes them before `at`."""
    _update_held(db, leases, {"lease": 0, "leased_until": at, **NO_FAILURES})


def fail(db: Connection, leases: Sequence[Lease], at: int) -> None:
    """Give back the leases of a batch that failed, to be tried again from `at`, or set aside after too many tries."""
    until = case((work.c.tries_alone >= MAX_TRIES_ALONE, SET_ASIDE), else_=literal(at, BigInteger))
    _update_held(db, leases, {"lease": 0, "leased_until": until})


def count_set_aside(db: Connection, stage: str) -> int:
    """Return how many of a stage's rows are set aside."""
    return db.scalar(_COUNT_SET_ASIDE, {"stage": stage}) or 0


def keys_set_aside(db: Connection, stage: str, limit: int) -> list[WorkKey]:
    """Return the oldest of a stage's keys that are set aside."""
    query = select(work.c.key).where(work.c.stage == stage, work.c.leased_until == SET_ASIDE)
    return [tuple(orjson.loads(key)) for key in db.scalars(query.order_by(work.c.due).limit(limit))]


def retry_set_aside(db: Connection, stage: str) -> int:
    """Queue a stage's set-aside rows again, and return how many there were."""
    chosen = update(work).where(work.c.stage == stage, work.c.leased_until == SET_ASIDE)
    return db.execute(chosen.values(leased_until=0, attempts=0, **NO_FAILURES)).rowcount


def move(db: Connection, source: str, target: str, now: int, limit: int) -> int:
    """Move up to `limit` rows from one queue to another, due now, and return how many were moved."""
    free = select(work.c.key).where(work.c.stage == source).limit(limit).with_for_update(skip_locked=True)
    keys = [tuple(orjson.loads(key)) for key in db.scalars(free)]
    remove(db, source, keys)
    add(db, target, keys, now)
    return len(keys)


def move_earlier(db: Connection, amount: int, now: int) -> None:
    """Make every future due time and wait for a retry earlier, after the clock has stepped back by `amount`."""
    is_timed, is_waiting = work.c.due.between(now, FOREVER - 1), work.c.leased_until.between(now, FOREVER - 1)
    db.execute(update(work).where(is_timed).values(due=work.c.due - amount))
    db.execute(update(work).where(is_waiting, work.c.lease == 0).values(leased_until=work.c.leased_until - amount))


def oldest_due(db: Connection, stage: str, now: int) -> int | None:
    """Return the due time of the oldest row that should be done by now, whether it is free, running or failing.

    Rows that are set aside do not count, nor do those that their job has put off, as when a service is down.
    """
    due: int | None = db.scalar(_OLDEST_DUE, {"stage": stage, "now": now})
    return due


def remove(db: Connection, stage: str, keys: Iterable[WorkKey]) -> None:
    """Take keys off a queue, even if they are leased."""
    if encoded := list(map(_encode_key, keys)):
        locked = _in_order(work.c.stage == stage, among(db, work.c.key, encoded)).with_for_update().correlate(None)
        statement = delete(work).where(work.c.stage == stage, work.c.key.in_(locked))
        _change(db, stage, encoded, lambda: db.execute(statement))


def is_due(db: Connection, stage: str, key: WorkKey, due_by: int) -> bool:
    """Return whether this key is queued and due by a time, or is being worked on. One that is set aside is not."""
    own = (work.c.stage == stage, work.c.key == _encode_key(key), work.c.leased_until != SET_ASIDE)
    return db.scalar(select(work.c.key).where(*own, work.c.due <= due_by)) is not None


def count_due(db: Connection, stage: str, due_by: int) -> int:
    """Return how many of a stage's rows are due by a time, not counting those that are set aside."""
    return db.scalar(_COUNT_DUE, {"stage": stage, "due_by": due_by}) or 0


def any_running(db: Connection, stages: Sequence[str], now: int) -> bool:
    """Return whether any process holds a lease in one of these stages."""
    leased = (work.c.stage.in_(stages), work.c.lease != 0, work.c.leased_until > now)
    return db.scalar(select(work.c.key).where(*leased).limit(1)) is not None
