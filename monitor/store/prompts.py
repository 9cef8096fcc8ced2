"""Stores the fingerprints of system prompts that recur, and the turns whose prompt has not recurred yet."""

from collections.abc import Collection, Mapping

from sqlalchemy import Column, Connection, Index, Table, delete, select

from monitor.store.sql import Key, insert_missing, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turn_column, turns

stable_prompts = Table(
    "stable_prompts",
    metadata,
    Column("fingerprint", Key, primary_key=True),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)

new_prompts = Table(
    "new_prompts",
    metadata,
    turn_column(),
    Column("fingerprint", Key, nullable=False),
    Index(None, "fingerprint"),
    info=NO_CUSTOMER_TEXT,
)


def stable(db: Connection, fingerprints: Collection[str]) -> set[str]:
    return set(db.scalars(select(stable_prompts.c.fingerprint).where(stable_prompts.c.fingerprint.in_(fingerprints))))


def sightings(db: Connection, fingerprints: Collection[str]) -> list[tuple[str, int, str | None]]:
    """Return the fingerprint, pk and session of each turn that is waiting for one of these prompts to recur."""
    query = select(new_prompts.c.fingerprint, turns.c.pk, turns.c.session_id).join(turns)
    return list(db.execute(query.where(new_prompts.c.fingerprint.in_(fingerprints))))


def add_sightings(db: Connection, by_turn: Mapping[int, str]) -> None:
    upsert(db, new_prompts, [{"turn": pk, "fingerprint": fingerprint} for pk, fingerprint in by_turn.items()])


def make_stable(db: Connection, fingerprints: Collection[str]) -> list[int]:
    """Record that these prompts recur, and return the pks of the turns that were waiting for that."""
    insert_missing(db, stable_prompts, [{"fingerprint": fingerprint} for fingerprint in fingerprints])
    statement = delete(new_prompts).where(new_prompts.c.fingerprint.in_(fingerprints))
    return list(db.scalars(statement.returning(new_prompts.c.turn)))
