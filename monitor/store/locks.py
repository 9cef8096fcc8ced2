"""The locks with which side-by-side transactions keep out of each other's way. SQLite has one writer and needs none.

No two transactions deadlock as long as each takes what it needs in this order:

1. the locks that it names as it begins, from `FAILURES` to `KAFKA`;
2. its turns, with one call of `turn_locks.lock_turns`;
3. `SEGMENTS`, the shards of its sessions, and `PROMPTS`;
4. the rows that everyone writes, which `at_commit` sees to.
"""

from collections.abc import Iterable
from enum import IntEnum
from zlib import crc32

from sqlalchemy import Connection, func, select

from monitor.store.sql import is_postgres

SHARDS = 32
"""Each is a place in PostgreSQL's lock table, which by default has 64 for each connection."""


class Lock(IntEnum):
    """What a transaction has to itself until it ends. The values are keys of PostgreSQL's advisory locks."""

    FAILURES = 0x74770001
    """Failure modes, with their failures and counts."""
    ALERTS = 0x74770002
    """Alerts and their notices."""
    SAMPLING = 0x74770003
    """The sampling plan."""
    SPENDING = 0x74770004
    """The models' budget and health."""
    KAFKA = 0x74770005
    """The consumers' reports of their progress."""
    SEGMENTS = 0x74770006
    """The creation of streams and segments, whose number is limited."""
    SESSIONS = 0x74770007
    """In shards: what a session's turns take from each other."""
    PROMPTS = 0x74770008
    """The sightings of prompts that are not stable yet."""
    COUNTER_SLOT = 0x74770009
    """In shards: one set of counter rows. Nobody waits for it."""


def take(db: Connection, *wanted: Lock) -> None:
    """Wait for these locks. Statements after this one see all that their earlier holders wrote."""
    _take(db, [(lock, 0) for lock in wanted])


def take_sessions(db: Connection, session_ids: Iterable[str | None]) -> None:
    """Wait for the shards that these sessions are in."""
    _take(db, {(Lock.SESSIONS, crc32(id_.encode()) % SHARDS) for id_ in session_ids if id_})


def take_free_shard(db: Connection, lock: Lock) -> int:
    """Take the first shard of a lock that no other transaction holds, and return its number, or 0 if all are held."""
    if not is_postgres(db):
        return 0
    shard = func.generate_series(0, SHARDS - 1).column_valued()
    return db.scalar(select(shard).where(func.pg_try_advisory_xact_lock(int(lock), shard)).limit(1)) or 0


def _take(db: Connection, keys: Iterable[tuple[Lock, int]]) -> None:
    if is_postgres(db) and (calls := [f"pg_advisory_xact_lock({lock:d}, {shard})" for lock, shard in sorted(keys)]):
        db.exec_driver_sql(f"SELECT {', '.join(calls)}", execution_options={"no_parameters": True})
