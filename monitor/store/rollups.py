"""Hourly totals, and the facts that they are a cache of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, delete, select

from monitor.store.signals import signals
from monitor.store.sql import metadata, upsert
from monitor.store.turns import turns
from monitor.store.verdicts import verdicts

rollups = Table(
    "rollups",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("hour", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Facts:
    """What is counted about the turns of one stream in one period."""

    turns: list[Any]
    """Rows of the `turns` table."""
    verdicts: list[Any]
    """(turn, series, status)"""
    signals: list[Any]
    """(turn, name)"""


def facts(db: Connection, stream: int, since: int, until: int) -> Facts:
    period = (turns.c.stream == stream, turns.c.time >= since, turns.c.time < until)
    return Facts(
        list(db.execute(select(turns).where(*period).order_by(turns.c.time))),
        list(db.execute(select(verdicts).join_from(turns, verdicts).where(*period))),
        list(db.execute(select(signals.c.turn, signals.c.name).join_from(turns, signals).where(*period))),
    )


def save(db: Connection, stream: int, hour: int, body: bytes | None) -> None:
    if body is None:
        db.execute(delete(rollups).where(rollups.c.stream == stream, rollups.c.hour == hour))
    else:
        upsert(db, rollups, [{"stream": stream, "hour": hour, "body": body}])


def read(db: Connection, stream: int, since: int, until: int) -> Iterator[tuple[int, bytes]]:
    query = select(rollups.c.hour, rollups.c.body).where(
        rollups.c.stream == stream, rollups.c.hour >= since, rollups.c.hour < until
    )
    return iter(db.execute(query.order_by(rollups.c.hour)))
