"""What models said before, so that the same content is not paid for twice; and calls that keep failing."""

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, LargeBinary, Table, Text, delete, select

from judges import Verdict
from monitor.store.sql import insert_missing, metadata, upsert
from monitor.store.text_policy import DELETED_ON_EXPIRY
from monitor.store.turns import turn_column

replies = Table(
    "replies",
    metadata,
    turn_column(),
    # A keyed hash of the judge's version and all that the model read.
    Column("digest", LargeBinary, primary_key=True),
    Column("status", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Index(None, "digest"),
    info=DELETED_ON_EXPIRY,
    sqlite_with_rowid=False,
)

strikes = Table(
    "strikes",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("count", Integer, nullable=False),
    # How many calls the model had answered when this one last failed.
    Column("answered", BigInteger, nullable=False),
    info=DELETED_ON_EXPIRY,
    sqlite_with_rowid=False,
)


def find(db: Connection, digest: bytes) -> Verdict | None:
    row = db.execute(select(replies.c.status, replies.c.reason).where(replies.c.digest == digest).limit(1)).first()
    return Verdict(*row) if row else None


def save(db: Connection, turn: int, digest: bytes, verdict: Verdict) -> None:
    insert_missing(db, replies, [{"turn": turn, "digest": digest, "status": verdict.status, "reason": verdict.reason}])


def strike(db: Connection, turn: int, series: int, answered: int) -> int:
    """Note a failed call, and return how many count against it: only those with other calls answered in between."""
    own = (strikes.c.turn == turn, strikes.c.series == series)
    count, before = db.execute(select(strikes.c["count"], strikes.c.answered).where(*own)).first() or (0, -1)
    count += answered > before
    upsert(db, strikes, [{"turn": turn, "series": series, "count": count, "answered": answered}])
    return int(count)


def forgive(db: Connection, turn: int, series: int) -> None:
    db.execute(delete(strikes).where(strikes.c.turn == turn, strikes.c.series == series))
