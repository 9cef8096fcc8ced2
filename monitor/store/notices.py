"""The outbox. A notice names its alert, and is written out only when it is sent, so it holds nothing of a turn."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import BigInteger, Column, Connection, Index, Table, Text, delete, func, select, update

from monitor.store.sql import Key, Serial, chunks, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

notices = Table(
    "notices",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("channel", Key, nullable=False),
    Column("event", Key, nullable=False),
    Column("alert", Key),
    Column("time", BigInteger, nullable=False),
    Column("refusals", BigInteger, nullable=False, server_default="0"),
    Column("done_at", BigInteger),
    # The last failure. With `done_at`, the notice was given up.
    Column("error", Text),
    Index(None, "alert"),
    Index(None, "channel", "done_at"),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Notice:
    """One message to a channel, either waiting to be sent or already finished."""

    pk: int
    channel: str
    event: str
    alert: str | None
    time: int
    refusals: int
    done_at: int | None
    error: str | None


def add(db: Connection, channel: str, event: str, alert: str | None, now: int, *, done_at: int | None = None) -> None:
    """Put a notice in the outbox. With `done_at`, record one that was delivered without it."""
    db.execute(notices.insert().values(channel=channel, event=event, alert=alert, time=now, done_at=done_at))


def latest(db: Connection, alerts: Collection[str]) -> dict[tuple[str, str], Notice]:
    """Return the last notice of these alerts to each channel, by (alert, channel)."""
    query = select(notices).order_by(notices.c.pk)
    rows = (row for chunk in chunks(alerts) for row in db.execute(query.where(notices.c.alert.in_(chunk))))
    return {(row.alert, row.channel): Notice(*row) for row in rows}


def remove(db: Connection, pk: int) -> None:
    """Delete a notice."""
    db.execute(delete(notices).where(notices.c.pk == pk))


def waiting(db: Connection, channel: str, limit: int) -> list[Notice]:
    """Return a channel's oldest notices that are neither delivered nor given up."""
    query = select(notices).where(notices.c.channel == channel, notices.c.done_at.is_(None))
    return [Notice(*row) for row in db.execute(query.order_by(notices.c.pk).limit(limit))]


def count_waiting(db: Connection, channel: str) -> int:
    """Return how many of a channel's notices are waiting."""
    return db.scalar(select(func.count()).where(notices.c.channel == channel, notices.c.done_at.is_(None))) or 0


def last_done(db: Connection, channel: str, *, delivered: bool = False) -> Notice | None:
    """Return a channel's last notice that was delivered or given up, or only delivered."""
    query = select(notices).where(notices.c.channel == channel, notices.c.done_at.is_not(None))
    query = query.where(notices.c.error.is_(None)) if delivered else query
    row = db.execute(query.order_by(notices.c.done_at.desc(), notices.c.pk.desc()).limit(1)).first()
    return Notice(*row) if row else None


def record(db: Connection, pk: int, *, done_at: int | None, error: str | None, refusals: int) -> None:
    """Store the result of an attempt to send a notice."""
    db.execute(update(notices).where(notices.c.pk == pk).values(done_at=done_at, error=error, refusals=refusals))
