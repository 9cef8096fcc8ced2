"""An index from users and sessions to the traces whose parts name them.

Turns have their own columns for that. This index lets erasure also find a trace that is not a turn yet, or never will
be. A trace has rows here for exactly as long as it has parts.
"""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Literal

from sqlalchemy import BigInteger, Column, Connection, Table, bindparam, delete, select

from monitor.core.part import Part
from monitor.store import texts, traces
from monitor.store.sql import among, insert_rows, metadata
from monitor.store.text_policy import BUILT_IN

# It has no foreign key, which would need a second index as large as the table: `remove` finds a trace's rows instead.
trace_owners = Table(
    "trace_owners",
    metadata,
    Column("owner", BigInteger, primary_key=True, autoincrement=False),
    Column("trace", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)

OwnerKind = Literal["user", "session"]
NOT_INDEXED = 0
"""The owner of the traces that release 0.1.0 stored without a turn, until `index_old_traces` has read them."""


def digest(kind: OwnerKind, id_: str) -> int:
    """Return the number under which a stored id is indexed."""
    return texts.scope_of("owner", kind, id_)


def _rows(parts: Iterable[tuple[int, Part]]) -> list[tuple[int, int]]:
    named = {(pk, part.user_id, part.session_id) for pk, part in parts}
    digest_of = cache(digest)
    pairs = {(digest_of("user", user), pk) for pk, user, _ in named if user}
    return sorted(pairs | {(digest_of("session", session), pk) for pk, _, session in named if session})


def add(db: Connection, parts: Iterable[tuple[int, Part]]) -> None:
    """Index parts, each given with its trace's pk."""
    insert_rows(db, trace_owners, _rows(parts), only_missing=True)


def remove(db: Connection, gone: Collection[traces.Trace]) -> None:
    """Delete the rows of traces whose parts are about to be deleted."""
    pairs = _rows((trace.pk, part) for trace in gone for part in trace.parts)
    pairs += [(NOT_INDEXED, trace.pk) for trace in gone]
    if rows := [{"owner": owner, "trace": pk} for owner, pk in pairs]:
        db.execute(delete(trace_owners).where(*(column == bindparam(column.name) for column in trace_owners.c)), rows)


def traces_naming(db: Connection, kind: OwnerKind, ids: Iterable[str]) -> list[tuple[str, int, str]]:
    """Return the id, trace pk and project for each trace that has a part with one of these ids."""
    by_digest = {digest(kind, id_): id_ for id_ in ids}
    query = select(trace_owners, traces.traces.c.project).join(
        traces.traces, traces.traces.c.pk == trace_owners.c.trace
    )
    rows = db.execute(query.where(among(db, trace_owners.c.owner, by_digest)))
    return [(by_digest[owner], pk, project) for owner, pk, project in rows]


def index_old_traces(db: Connection, limit: int) -> bool:
    """Index some of the traces that release 0.1.0 left, and return whether there may be more."""
    waiting = trace_owners.c.owner == NOT_INDEXED
    if pks := db.scalars(select(trace_owners.c.trace).where(waiting).limit(limit)).all():
        add(db, ((trace.pk, part) for trace in traces.load(db, pks) for part in trace.parts))
        db.execute(delete(trace_owners).where(waiting, among(db, trace_owners.c.trace, pks)))
    return len(pks) == limit
