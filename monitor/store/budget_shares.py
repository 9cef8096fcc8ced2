"""Each stream's share of the false-alarm budget, by day, as the number of times that the budget is halved."""

from collections.abc import Iterable, Mapping

from sqlalchemy import BigInteger, Column, Connection, Integer, Table, delete, select

from monitor.core.clock import DAY
from monitor.store import work
from monitor.store.sql import metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

CHANGED_DAYS = "changed_days"
"""A queue with the key (day,), which `alerts.periodic` takes once the day is over."""
NEWCOMER = 0
"""Stands for every stream that had no turns on the day before."""

budget_shares = Table(
    "budget_shares",
    metadata,
    Column("day", BigInteger, primary_key=True),
    Column("stream", BigInteger, primary_key=True),
    Column("halvings", Integer, nullable=False),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


def note_changed_times(db: Connection, times: Iterable[int]) -> None:
    """Queue the days of these turn times to be counted again."""
    for day in sorted({time - time % DAY for time in times}):
        work.add(db, CHANGED_DAYS, [(day,)], day + DAY)


def of_day(db: Connection, day: int) -> dict[int, int]:
    """Return a day's halvings by stream."""
    c = budget_shares.c
    return dict(db.execute(select(c.stream, c.halvings).where(c.day == day)).all())


def halvings_of(of_one_day: Mapping[int, int], stream: int) -> int:
    """Return a stream's halvings, given all those of a day."""
    return of_one_day.get(stream, of_one_day.get(NEWCOMER, 0))


def replace_day(db: Connection, day: int, halvings: Mapping[int, int]) -> None:
    """Store a day's halvings in place of the earlier ones."""
    db.execute(delete(budget_shares).where(budget_shares.c.day == day))
    upsert(db, budget_shares, [{"day": day, "stream": stream, "halvings": n} for stream, n in halvings.items()])
