"""Traces and their parts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from hashlib import blake2b
from itertools import compress, groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    UniqueConstraint,
    select,
    text,
)

from monitor.core.clock import DAY
from monitor.core.part import Part
from monitor.store import texts
from monitor.store.sql import (
    Key,
    Serial,
    among,
    insert,
    insert_rows,
    is_postgres,
    metadata,
    rows_from_arrays,
    update_rows,
)
from monitor.store.text_policy import BUILT_IN

traces = Table(
    "traces",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("project", Key, nullable=False),
    Column("id", Key, nullable=False),
    Column("scope", BigInteger, nullable=False),
    # Rises with each delivery that brings a new part.
    Column("revision", Integer, nullable=False),
    # Digests of the parts' keys, end to end. They outlive the parts, so a resend is always recognised.
    Column("part_keys", LargeBinary, nullable=False),
    Column("has_root", Boolean, nullable=False),
    Column("arrived", BigInteger, nullable=False),
    Column("expired", Boolean, nullable=False),
    UniqueConstraint("id", "project"),
    Index(None, "scope"),
    # Partial, since SQLite takes an index that starts with `expired` for a selective one, and then reads all of it.
    Index(None, "arrived", sqlite_where=text("expired = 0"), postgresql_where=text("NOT expired")),
    Index("traces_expired_by_arrived", "arrived", sqlite_where=text("expired = 1"), postgresql_where=text("expired")),
    sqlite_autoincrement=True,  # A pk that was erased must never name another trace.
    info=BUILT_IN,
)

# One row for each delivery: the parts of a trace compress far better together than apart.
parts = Table(
    "parts",
    metadata,
    Column("trace", BigInteger, ForeignKey("traces.pk", ondelete="CASCADE"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=BUILT_IN,
)

KEY_BYTES = 8
MAX_PARTS = 10_000
_STORED_FIELDS = [field.name for field in fields(Part) if field.name not in ("project", "trace_id", "lookups")]
_stored_values = attrgetter(*_STORED_FIELDS)
TraceKey = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Trace:
    """A stored trace, with its parts in order of arrival."""

    pk: int
    revision: int
    scope: int
    parts: list[Part]


@dataclass(slots=True)
class Added:
    """What storing a batch's parts did."""

    has_root: dict[int, bool]
    """The traces that gained a part."""
    parts: list[Part]
    refused: list[str]
    pks: dict[TraceKey, int]


def add_parts(db: Connection, by_trace: Mapping[TraceKey, Sequence[Part]], now: int) -> Added:
    """Store the parts that are new."""
    added, deliveries, changes = Added({}, [], [], {}), [], []
    for pk, project, id_, scope, revision, keys, has_root, is_expired in _lock(db, by_trace, now):
        known = {keys[at : at + KEY_BYTES] for at in range(0, len(keys), KEY_BYTES)} if keys else ()
        new = {key: p for p in by_trace[project, id_] if (key := part_key(p.kind, p.id, p.version)) not in known}
        room = 0 if is_expired else MAX_PARTS - len(known)
        if len(new) > room:
            why = "the turn's text has expired" if is_expired else f"a trace may have {MAX_PARTS:,} spans"
            added.refused += [why] * (len(new) - room)
            new = dict(list(new.items())[:room])
        if not new:
            continue
        added.has_root[pk] = has_root or any(part.is_root for part in new.values())
        added.pks[project, id_] = pk
        added.parts += new.values()
        deliveries.append((scope, list(map(stored_fields, new.values()))))
        changes.append((revision + 1, keys + b"".join(new), added.has_root[pk], pk))
    if changes:
        update_rows(db, traces, ("revision", "part_keys", "has_root", "pk"), changes)
        bodies = zip(changes, texts.pack(db, deliveries), strict=True)
        insert_rows(db, parts, [(pk, revision, body) for (revision, _, _, pk), body in bodies])
    return added


def _lock(db: Connection, by_trace: Mapping[TraceKey, Sequence[Part]], now: int) -> Sequence[Any]:
    """Create the traces that are missing, and return all of them locked."""
    if not by_trace:
        return []
    rows = [(*key, _scope(by_trace[key], now), 0, b"", False, now, False) for key in sorted(by_trace)]
    new = traces.c["project", "id", "scope", "revision", "part_keys", "has_root", "arrived", "expired"]
    wanted = traces.c["pk", "project", "id", "scope", "revision", "part_keys", "has_root", "expired"]
    if is_postgres(db):
        statement = insert(db, traces).from_select(list(new), rows_from_arrays(new, rows))
        locking = statement.on_conflict_do_update(
            index_elements=["id", "project"], set_={"revision": traces.c.revision}
        )
        return db.execute(locking.returning(*wanted)).all()
    # SQLite's writer holds the whole file.
    insert_rows(db, traces, [(None, *row) for row in rows], only_missing=True)
    found = select(*wanted).where(among(db, traces.c.id, {id_ for _, id_ in by_trace})).order_by(traces.c.pk)
    return [row for row in db.execute(found).all() if row[1:3] in by_trace]


def _scope(delivery: Sequence[Part], now: int) -> int:
    """Return a new trace's text scope: its session's, if its first delivery names one. It never changes.

    A session has one scope a day, so that expiring part of a session that never ends reads only that day's rows.
    """
    first = delivery[0]
    session = next((part.session_id for part in delivery if part.session_id), None)
    if session is None:
        return texts.scope_of(first.project, "trace", first.trace_id)
    return texts.scope_of(first.project, "session", session, str(now // DAY))


def part_key(kind: str, id_: str, version: str) -> bytes:
    """Return the digest by which a resent part is recognised."""
    return blake2b(f"{kind}\0{id_}\0{version}".encode(), digest_size=KEY_BYTES).digest()


def stored_fields(part: Part) -> dict[str, Any]:
    """Return a part as it is stored: without its trace's key, and without empty fields."""
    values = _stored_values(part)
    return dict(compress(zip(_STORED_FIELDS, values, strict=True), values))


def load(db: Connection, pks: Collection[int]) -> list[Trace]:
    """Return those of these traces that still have their parts."""
    return list(load_each(db, pks))


def load_each(db: Connection, pks: Collection[int]) -> Iterator[Trace]:
    """Do as `load`, but build each trace only when it is asked for, which may be after the transaction has ended."""
    query = select(traces.c.pk, traces.c.revision, traces.c.scope, traces.c.project, traces.c.id, parts.c.body)
    rows = db.execute(query.join(parts).where(among(db, traces.c.pk, pks)).order_by(*parts.primary_key)).all()
    deliveries = texts.unpack(db, [row[-1] for row in rows])
    return (
        Trace(pk, revision, scope, [Part(project, id_, **stored) for _ in own for stored in next(deliveries)])
        for (pk, revision, scope, project, id_), own in groupby(rows, key=lambda row: row[:-1])
    )


def revisions(db: Connection, pks: Collection[int]) -> dict[int, int]:
    """Return the current revision of each trace that still takes parts."""
    query = select(traces.c.pk, traces.c.revision).where(among(db, traces.c.pk, pks), ~traces.c.expired)
    return dict(db.execute(query).all())


def recent(db: Connection, limit: int) -> list[Trace]:
    """Return the traces that arrived last, newest first."""
    pks = db.scalars(select(traces.c.pk).where(~traces.c.expired).order_by(traces.c.pk.desc()).limit(limit)).all()
    return sorted(load(db, pks), key=lambda trace: -trace.pk)
