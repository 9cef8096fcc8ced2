"""Keyed hashes about people: where their e-mail addresses and phones occurred, and who has been erased."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Column, Connection, Index, LargeBinary, Table, delete, select, tuple_

from monitor.store.feedback import Subject
from monitor.store.sql import Key, chunks, insert_missing, metadata, upsert
from monitor.store.text_policy import BUILT_IN, NO_CUSTOMER_TEXT

lookups = Table(
    "lookups",
    metadata,
    Column("hash", LargeBinary, primary_key=True),
    Column("project", Key, primary_key=True),
    Column("about", Key, primary_key=True),
    Column("about_id", Key, primary_key=True),
    Index(None, "about_id"),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("hash", Key, primary_key=True),
    # The person's data that is dated after this time is accepted again.
    Column("until", BigInteger, nullable=False),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


def add_lookups(db: Connection, found: Collection[tuple[str, Subject]]) -> None:
    """Record that values, given as keyed hashes, occurred in sessions or turns."""
    rows = [(bytes.fromhex(hash_), *subject) for hash_, subject in sorted(found)]
    insert_missing(db, lookups, [dict(zip(lookups.c.keys(), row, strict=True)) for row in rows])


def look_up(db: Connection, hashes: Collection[str]) -> set[Subject]:
    """Return the sessions and turns in which any of these values occurred."""
    query = select(lookups.c.project, lookups.c.about, lookups.c.about_id)
    batches = (db.execute(query.where(lookups.c.hash.in_(chunk))) for chunk in chunks(map(bytes.fromhex, hashes)))
    return {(project, about, id_) for rows in batches for project, about, id_ in rows}


def remove_lookups(db: Connection, subjects: Collection[Subject]) -> None:
    """Delete the lookups that point at these sessions and turns."""
    for chunk in chunks(subjects):
        db.execute(delete(lookups).where(tuple_(lookups.c.project, lookups.c.about, lookups.c.about_id).in_(chunk)))


def add_tombstones(db: Connection, hashes: Collection[str], until: int) -> None:
    """Record erased ids, given as keyed hashes. What they sent up to `until` is refused from now on."""
    upsert(db, tombstones, [{"hash": hash_, "until": until} for hash_ in sorted(hashes)])


def has_tombstones(db: Connection) -> bool:
    """Return whether anybody was ever erased."""
    return db.scalar(select(tombstones.c.hash).limit(1)) is not None


def find_tombstones(db: Connection, hashes: Collection[str]) -> dict[str, int]:
    """Return the `until` of each of these hashes that is a tombstone."""
    rows = (
        row for chunk in chunks(hashes) for row in db.execute(select(tombstones).where(tombstones.c.hash.in_(chunk)))
    )
    return {row.hash: row.until for row in rows}
