"""Whole-database operations on SQLite's files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.core.errors import UnavailableError
from monitor.store import search_purge
from monitor.store.engine import LOCK_WAIT_SECONDS, Store


@contextmanager
def _outside_transactions(store: Store) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(store.file, LOCK_WAIT_SECONDS, isolation_level=None)) as file:
            yield file
    except sqlite3.DatabaseError as error:
        raise store.explain(error) from error


def check_integrity(store: Store, *, quick: bool = False) -> None:
    """Read the whole database, and raise DamagedStoreError if it is corrupt. `quick` does not compare indexes."""
    with _outside_transactions(store) as file:
        (finding,) = file.execute(f"PRAGMA {'quick_check' if quick else 'integrity_check'}(1)").fetchone()
    if finding != "ok":
        raise store.note_damage(finding.splitlines()[-1])
    store.damage_file.unlink(missing_ok=True)


def wipe_deleted(store: Store) -> None:
    """Rewrite the files, so that no deleted byte is left in the search index, a free page or the log."""
    with store.write() as db:
        search_purge.begin(db)
        while search_purge.advance(db):
            pass
    with _outside_transactions(store) as file:
        file.execute("VACUUM")
        busy, _, _ = file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise UnavailableError("the rows are erased, but a long reader keeps their bytes in the log; run it again")


def snapshot(store: Store, path: Path) -> None:
    """Write a consistent, compact copy of the database to a new file."""
    with _outside_transactions(store) as file:
        file.execute("VACUUM INTO ?", [str(path)])
