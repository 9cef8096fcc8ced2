"""The projects that have sent something lately, by a keyed hash of their names."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Column, Connection, Table, func, select

from monitor.store.sql import Key, among, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

active_projects = Table(
    "active_projects",
    metadata,
    Column("name_hash", Key, primary_key=True),
    Column("seen_at", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


def last_seen(db: Connection, hashes: Collection[str]) -> dict[str, int]:
    """Return when each of these projects was last recorded, leaving out those that never were."""
    query = select(active_projects).where(among(db, active_projects.c.name_hash, hashes))
    return {row.name_hash: row.seen_at for row in db.execute(query)}


def count_seen_since(db: Connection, time: int) -> int:
    """Return how many projects were recorded at or after a time."""
    return db.scalar(select(func.count()).where(active_projects.c.seen_at >= time)) or 0


def record(db: Connection, hashes: Collection[str], now: int) -> None:
    """Record that these projects are sending."""
    upsert(db, active_projects, [{"name_hash": name_hash, "seen_at": now} for name_hash in sorted(hashes)])
