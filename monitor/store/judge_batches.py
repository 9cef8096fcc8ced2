"""Backfills that go through a provider's batch API: the turns that wait for one, and the batches that are out."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, Table, delete, func, select, update

from monitor.store.spending import Spend
from monitor.store.sql import Json, Serial, among, insert_missing, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turn_column

judge_batches = Table(
    "judge_batches",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("series", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("charged", Json, nullable=False),
    Column("handle", Json),
    info=NO_CUSTOMER_TEXT,
)

# While a turn has a row here, the judge's direct calls leave it alone.
judge_batch_turns = Table(
    "judge_batch_turns",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("rank", BigInteger, nullable=False),
    # Null while it waits to be submitted.
    Column("batch", BigInteger),
    Column("attempts", Integer, nullable=False),
    Index(None, "series", "batch", "rank"),
    info=NO_CUSTOMER_TEXT,
    sqlite_with_rowid=False,
)
_turns = judge_batch_turns.c


@dataclass(frozen=True, slots=True)
class SubmittedBatch:
    """A batch of one judge's calls that is with the provider."""

    pk: int
    series: int
    time: int
    charged: Spend
    """What the budget was charged for it at `time`, in advance."""
    handle: dict[str, Any] | None
    """None until the provider has confirmed it."""


def add_turns(db: Connection, ranks: Mapping[tuple[int, int], int]) -> None:
    """Set turns aside for a batch, given by turn and series with their place in the order."""
    rows = [{"turn": turn, "series": series, "rank": rank, "attempts": 0} for (turn, series), rank in ranks.items()]
    insert_missing(db, judge_batch_turns, rows)


def set_aside(db: Connection, pks: Collection[int]) -> set[tuple[int, int]]:
    """Return the (turn, series) among these turns that wait for a batch or are in one."""
    return {
        (turn, series)
        for turn, series in db.execute(select(_turns.turn, _turns.series).where(among(db, _turns.turn, pks)))
    }


def count_turns(db: Connection) -> dict[int, int]:
    """Return, by series, how many turns wait for a batch or are in one."""
    return dict(db.execute(select(_turns.series, func.count()).group_by(_turns.series)).all())


def attempts_by_turn(db: Connection, series: int, batch: int | None, limit: int | None = None) -> dict[int, int]:
    """Return the turns of a batch, or with None those that wait, in order. Each maps to the batches it has been in."""
    query = select(_turns.turn, _turns.attempts).where(_turns.series == series, _turns.batch == batch)
    return dict(db.execute(query.order_by(_turns.rank).limit(limit)).all())


def remove_turns(db: Connection, series: int, pks: Collection[int]) -> None:
    """Stop setting these turns aside."""
    db.execute(delete(judge_batch_turns).where(_turns.series == series, among(db, _turns.turn, pks)))


def begin(db: Connection, series: int, pks: Collection[int], charged: Spend, now: int) -> SubmittedBatch:
    """Record a batch of these turns that is about to be submitted."""
    statement = judge_batches.insert().values(series=series, time=now, charged=asdict(charged))
    pk = db.scalars(statement.returning(judge_batches.c.pk)).one()
    own = (_turns.series == series, among(db, _turns.turn, pks))
    db.execute(update(judge_batch_turns).where(*own).values(batch=pk, attempts=_turns.attempts + 1))
    return SubmittedBatch(pk, series, now, charged, None)


def save_handle(db: Connection, pk: int, handle: dict[str, Any]) -> None:
    """Record the provider's handle of a batch."""
    db.execute(update(judge_batches).where(judge_batches.c.pk == pk).values(handle=handle))


def submitted(db: Connection) -> list[SubmittedBatch]:
    """Return the batches that have not been collected, oldest first."""
    rows = db.execute(select(judge_batches).order_by(judge_batches.c.pk))
    return [SubmittedBatch(row.pk, row.series, row.time, Spend(**row.charged), row.handle) for row in rows]


def end(db: Connection, batch: SubmittedBatch, *, counts_as_attempt: bool = True) -> bool:
    """Remove a batch, so that its remaining turns wait again. Returns False if another process has already done so."""
    own = (judge_batches.c.pk == batch.pk, judge_batches.c.time == batch.time)
    if not db.execute(delete(judge_batches).where(*own)).rowcount:
        return False
    waiting = {"batch": None, "attempts": _turns.attempts - int(not counts_as_attempt)}
    db.execute(update(judge_batch_turns).where(_turns.series == batch.series, _turns.batch == batch.pk).values(waiting))
    return True
