"""Hourly totals, and the facts that they are a cache of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, delete, select

from monitor.store.outcomes import outcomes
from monitor.store.signals import signals
from monitor.store.sql import metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turns
from monitor.store.verdicts import judge_probabilities, verdict_values, verdicts

rollups = Table(
    "rollups",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("hour", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Facts:
    """What is counted about the turns of one stream in one period."""

    turns: list[Any]
    """The counted columns of `turns`, in order of time."""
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


def facts(db: Connection, stream: int, since: int, until: int) -> Facts:
    period = (turns.c.stream == stream, turns.c.time >= since, turns.c.time < until)
    queries = (
        select(*(turns.c[name] for name in COUNTED)).order_by(turns.c.time),
        select(verdicts.c.turn, verdicts.c.series, verdicts.c.status).join_from(turns, verdicts),
        select(signals.c.turn, signals.c.name).join_from(turns, signals),
        select(outcomes).join_from(turns, outcomes),
        select(verdict_values).join_from(turns, verdict_values, verdict_values.c.turn == turns.c.pk),
        select(*judge_probabilities.c["turn", "series", "probability"]).join_from(turns, judge_probabilities),
    )
    return Facts(*(list(db.execute(query.where(*period)).all()) for query in queries))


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
