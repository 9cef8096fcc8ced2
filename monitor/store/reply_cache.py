"""Cached verdicts, so that the same content is not paid for twice; and counts of calls that keep failing."""

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, LargeBinary, Table, Text, delete, select

from judges import Verdict
from monitor.store.sql import Json, insert_missing, metadata, upsert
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
    Column("value", Json),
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
    """Return the cached verdict of the call with this digest, on whichever turn it was made."""
    query = select(replies.c.status, replies.c.reason, replies.c.value).where(replies.c.digest == digest)
    row = db.execute(query.limit(1)).first()
    return Verdict(*row) if row else None


def save(db: Connection, turn: int, digest: bytes, verdict: Verdict) -> None:
    """Cache one call's verdict. It is deleted with the turn's text."""
    given = {"status": verdict.status, "reason": verdict.reason, "value": verdict.value}
    insert_missing(db, replies, [{"turn": turn, "digest": digest, **given}])


def count_failure(db: Connection, turn: int, series: int, answered: int) -> int:
    """Record a failed call, and return how many of this call's failures count against it.

    A failure counts only if other calls were answered since the last one, so that an outage is not blamed on it.
    """
    own = (strikes.c.turn == turn, strikes.c.series == series)
    count, before = db.execute(select(strikes.c["count"], strikes.c.answered).where(*own)).first() or (0, -1)
    count += answered > before
    upsert(db, strikes, [{"turn": turn, "series": series, "count": count, "answered": answered}])
    return int(count)


def clear_failures(db: Connection, turn: int, series: int) -> None:
    """Forget the failed calls of this turn and series."""
    db.execute(delete(strikes).where(strikes.c.turn == turn, strikes.c.series == series))
