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
    Dialect,
    ForeignKeyConstraint,
    Index,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    bindparam,
    delete,
    select,
    text,
)

from judges.verdict import Status
from monitor.store.sql import Json, Key, Serial, chunks, insert_missing, insert_rows, metadata
from monitor.store.text_policy import DELETED_ON_EXPIRY, NO_CUSTOMER_TEXT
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
    info=NO_CUSTOMER_TEXT,
)

# Stored by position, so both may only grow at the end. Nearly every turn has several verdicts, and
# SQLite keeps 0 and 1 in no bytes at all.
STATUSES = ("pass", "skipped", "fail", "error", "pending")
STOCK_REASONS = (
    "",
    "no tool calls",
    "no system prompt",
    "no answer",
    "no documents",
    "no expected answer",
    "no expected tools",
    "no expected source",
    "too few words to tell the language",
)
_STOCK_NUMBERS = {reason: number for number, reason in enumerate(STOCK_REASONS)}

RARE_STATUSES = STATUSES[2:]
RARE = text("status >= 2")
"""A query for one of the rare statuses must say this too, or it cannot use their index."""


class StatusNumber(TypeDecorator[str]):
    impl = SmallInteger
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> int | None:
        return None if value is None else STATUSES.index(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> str | None:
        return None if value is None else STATUSES[value]


verdicts = Table(
    "verdicts",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("status", StatusNumber, nullable=False),
    Column("stock_reason", SmallInteger, nullable=False),
    Index(None, "series", "status", sqlite_where=RARE, postgresql_where=RARE),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)

reasons = Table(
    "reasons",
    metadata,
    Column("turn", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    Column("reason", Text, nullable=False),
    ForeignKeyConstraint(["turn", "series"], ["verdicts.turn", "verdicts.series"], ondelete="CASCADE"),
    info=DELETED_ON_EXPIRY,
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
    """Store verdicts for turns that have none from that series."""
    rows = [(v.turn, v.series, STATUSES.index(v.status), _stock_number(v)) for v in given]
    insert_rows(db, verdicts, rows)
    insert_rows(db, reasons, [(v.turn, v.series, v.reason) for v in given if v.reason and not _stock_number(v)])


def _stock_number(verdict: StoredVerdict) -> int:
    return _STOCK_NUMBERS.get(verdict.reason, 0) if verdict.status == "skipped" else 0


def remove(db: Connection, gone: Sequence[StoredVerdict]) -> None:
    if gone:
        statement = delete(verdicts).where(verdicts.c.turn == bindparam("t"), verdicts.c.series == bindparam("s"))
        db.execute(statement, [{"t": verdict.turn, "s": verdict.series} for verdict in gone])


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[StoredVerdict]]:
    """A turn without verdicts maps to an empty list."""
    found = defaultdict(list)
    query = select(verdicts, reasons.c.reason).outerjoin(reasons).order_by(verdicts.c.turn, verdicts.c.series)
    for chunk in chunks(pks):
        for turn, series_pk, status, stock, reason in db.execute(query.where(verdicts.c.turn.in_(chunk))):
            found[turn].append(StoredVerdict(turn, series_pk, status, reason or STOCK_REASONS[stock]))
    return found
