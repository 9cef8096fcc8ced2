"""The counts of the failures whose turns retention deleted. They are part of `failure_counts`, which is a cache."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table, delete, func, select, update

from monitor.store.failure_counts import ModeCount, count_columns, failure_counts
from monitor.store.failure_modes import failure_modes
from monitor.store.sql import is_postgres, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

expired_failures = Table("expired_failures", metadata, *count_columns(), info=NO_CUSTOMER_TEXT)
_C = expired_failures.c


def read(db: Connection, stream: int, hour: int) -> list[ModeCount]:
    """Return an hour's counts. Those of a mode that was merged since are given under the mode that took its turns."""
    mode = func.coalesce(failure_modes.c.merged_into, _C.mode)
    query = select(*(mode if column is _C.mode else column for column in _C))
    query = query.outerjoin_from(expired_failures, failure_modes, failure_modes.c.pk == _C.mode)
    return [ModeCount(*row) for row in db.execute(query.where(_C.stream == stream, _C.hour == hour))]


def save(db: Connection, stream: int, hour: int, counts: Sequence[ModeCount]) -> None:
    """Store an hour's counts, of which there is at least one, in place of the earlier ones."""
    db.execute(delete(expired_failures).where(_C.stream == stream, _C.hour == hour))
    db.execute(expired_failures.insert(), [count.row for count in counts])


def remove_user(db: Connection, streams: Sequence[int], user_hash: bytes) -> None:
    """Take a hash out of the streams' sketches of users, which no recount can do once the turns are gone."""
    size = len(user_hash)
    for table in (expired_failures, failure_counts):
        c = table.c
        position = func.pg_catalog.position if is_postgres(db) else func.instr
        found = select(*table.primary_key, c.users).where(c.stream.in_(streams), position(c.users, user_hash) > 0)
        for *key, users in db.execute(found).all():
            hashes = (users[at : at + size] for at in range(0, len(users), size))
            own = (column == value for column, value in zip(table.primary_key, key, strict=True))
            db.execute(update(table).where(*own).values(users=b"".join(h for h in hashes if h != user_hash)))
