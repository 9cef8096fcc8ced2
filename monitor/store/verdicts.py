"""Judges' versions, and their verdicts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKeyConstraint,
    Index,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    delete,
    select,
    text,
)

from judges.verdict import Status
from monitor.store.sql import Json, Key, Serial, chunks, insert_missing, metadata, upsert
from monitor.store.turns import turn_column

series = Table(
    "series",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("judge", Key, nullable=False),
    Column("version", Key, nullable=False),
    Column("sampled", Boolean, nullable=False),
    Column("definition", Json, nullable=False),
    UniqueConstraint("judge", "version"),
)

RARE = text("status IN ('fail', 'error', 'pending', 'skipped')")

verdicts = Table(
    "verdicts",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("status", Text, nullable=False),
    Index(None, "series", "status", sqlite_where=RARE, postgresql_where=RARE),
    sqlite_with_rowid=False,
)

reasons = Table(
    "reasons",
    metadata,
    Column("turn", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    Column("reason", Text, nullable=False),
    ForeignKeyConstraint(["turn", "series"], ["verdicts.turn", "verdicts.series"], ondelete="CASCADE"),
    info={"expires": True},
    sqlite_with_rowid=False,
)


@dataclass(frozen=True, slots=True)
class Series:
    """One version of one judge. A sampled one sees only some turns, so its verdicts are weighted."""

    pk: int
    judge: str
    version: str
    sampled: bool
    definition: dict[str, Any]


@dataclass(frozen=True, slots=True)
class StoredVerdict:
    turn: int
    series: int
    status: Status | Literal["pending"]
    reason: str = ""


def register(db: Connection, judge: str, version: str, *, sampled: bool, definition: dict[str, Any]) -> int:
    insert_missing(db, series, [{"judge": judge, "version": version, "sampled": sampled, "definition": definition}])
    return int(db.scalars(select(series.c.pk).where(series.c.judge == judge, series.c.version == version)).one())


def all_series(db: Connection) -> dict[int, Series]:
    return {row.pk: Series(*row) for row in db.execute(select(series).order_by(series.c.pk))}


def save(db: Connection, given: Sequence[StoredVerdict]) -> None:
    """Store verdicts for turns that have none from that series, or only a pending one."""
    upsert(db, verdicts, [{"turn": v.turn, "series": v.series, "status": v.status} for v in given])
    upsert(db, reasons, [{"turn": v.turn, "series": v.series, "reason": v.reason} for v in given if v.reason])


def remove(db: Connection, gone: Sequence[StoredVerdict]) -> None:
    if gone:
        statement = delete(verdicts).where(verdicts.c.turn == bindparam("t"), verdicts.c.series == bindparam("s"))
        db.execute(statement, [{"t": verdict.turn, "s": verdict.series} for verdict in gone])


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[StoredVerdict]]:
    """A turn without verdicts maps to an empty list."""
    found = defaultdict(list)
    query = select(verdicts, reasons.c.reason).outerjoin(reasons).order_by(verdicts.c.turn, verdicts.c.series)
    for chunk in chunks(pks):
        for turn, series_pk, status, reason in db.execute(query.where(verdicts.c.turn.in_(chunk))):
            found[turn].append(StoredVerdict(turn, series_pk, status, reason or ""))
    return found
