"""Alerts, the detector's checkpoints, and the notices that wait to be delivered."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Double, LargeBinary, Table, Text, delete, select, update

from monitor.store.sql import Json, Key, Serial, metadata, upsert
from monitor.store.turns import Head, head_of, select_heads, turns
from monitor.store.verdicts import verdicts

alerts = Table(
    "alerts",
    metadata,
    Column("id", Key, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("kind", Key, nullable=False),
    Column("series", BigInteger),
    Column("segment", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("fired_at", BigInteger, nullable=False),
    Column("resolved_at", BigInteger),
    Column("baseline", Double),
    Column("observed", Double),
    Column("suspects", Json, nullable=False),
    Column("examples", Json, nullable=False),
    # The last state that people were told of.
    Column("announced", Text),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    # The state holds every verdict before this time.
    Column("time", BigInteger, primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("channel", Key, nullable=False),
    Column("body", Json, nullable=False),
    Column("delivered_at", BigInteger),
)


@dataclass(frozen=True, slots=True)
class Alert:
    id: str
    stream: int
    kind: str
    series: int | None
    segment: int
    since: int
    fired_at: int
    resolved_at: int | None
    baseline: float | None
    observed: float | None
    suspects: list[int]
    examples: list[str]
    announced: str | None = None

    @property
    def state(self) -> str:
        return "firing" if self.resolved_at is None else "resolved"


def read(db: Connection) -> list[Alert]:
    return [Alert(*row) for row in db.execute(select(alerts).order_by(alerts.c.fired_at, alerts.c.id))]


def save(db: Connection, changed: Sequence[Alert], withdrawn: Sequence[Alert]) -> None:
    upsert(db, alerts, [asdict(alert) for alert in changed])
    db.execute(delete(alerts).where(alerts.c.id.in_([alert.id for alert in withdrawn])))


def verdicts_in_order(db: Connection, stream: int, series: int, since: int) -> Iterator[tuple[Head, str]]:
    query = (
        select_heads()
        .add_columns(verdicts.c.status)
        .join(verdicts, verdicts.c.turn == turns.c.pk)
        .where(turns.c.stream == stream, turns.c.time >= since, verdicts.c.series == series)
        .order_by(turns.c.time, "id")
    )
    with db.execute(query.execution_options(yield_per=2000)) as rows:
        for row in rows:
            yield head_of(row), row.status


def _of(stream: int, series: int) -> list[Any]:
    return [checkpoints.c.stream == stream, checkpoints.c.series == series]


def last_checkpoint(db: Connection, stream: int, series: int, by: int) -> tuple[int, bytes] | None:
    query = select(checkpoints.c.time, checkpoints.c.state).where(*_of(stream, series), checkpoints.c.time <= by)
    row = db.execute(query.order_by(checkpoints.c.time.desc()).limit(1)).first()
    return (row.time, row.state) if row else None


def replace_checkpoints(db: Connection, stream: int, series: int, after: int, states: dict[int, bytes]) -> None:
    db.execute(delete(checkpoints).where(*_of(stream, series), checkpoints.c.time > after))
    upsert(db, checkpoints, [{"stream": stream, "series": series, "time": t, "state": s} for t, s in states.items()])


def add_notice(db: Connection, channel: str, body: dict[str, Any]) -> int:
    return int(db.scalars(notices.insert().values(channel=channel, body=body).returning(notices.c.pk)).one())


def notice(db: Connection, pk: int) -> tuple[str, dict[str, Any]]:
    channel, body = db.execute(select(notices.c.channel, notices.c.body).where(notices.c.pk == pk)).one()
    return channel, body


def mark_delivered(db: Connection, pk: int, now: int) -> None:
    db.execute(update(notices).where(notices.c.pk == pk).values(delivered_at=now))
