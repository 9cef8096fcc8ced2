"""Running totals of what came in, and of what was dropped, skipped or refused."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import BigInteger, Column, Connection, Table, Text, select

from monitor.store.sql import Key, insert, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

PROBLEM = "problem."

counters = Table(
    "counters",
    metadata,
    Column("name", Key, primary_key=True),
    Column("total", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("last_detail", Text),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Counter:
    total: int
    last_time: int
    last_detail: str | None


def add(db: Connection, amounts: Mapping[str, int], now: int, details: Mapping[str, str] | None = None) -> None:
    """Call it last in a transaction: every writer wants these rows.

    The status lists a name such as `problem.refused_requests` among its problems, with its last detail.
    """
    rows = [
        {"name": name, "total": amount, "last_time": now, "last_detail": (details or {}).get(name)}
        for name, amount in sorted(amounts.items())
        if amount
    ]
    if rows:
        statement = insert(db, counters)
        new = statement.excluded
        changes = {"total": counters.c.total + new.total, "last_time": new.last_time, "last_detail": new.last_detail}
        db.execute(statement.on_conflict_do_update(index_elements=["name"], set_=changes), rows)


def add_problem(db: Connection, name: str, detail: str, now: int, amount: int = 1) -> None:
    """The detail says what to do about it, and never quotes a conversation."""
    add(db, {PROBLEM + name: amount}, now, {PROBLEM + name: detail})


def read(db: Connection) -> dict[str, Counter]:
    return {name: Counter(*rest) for name, *rest in db.execute(select(counters).order_by(counters.c.name))}
