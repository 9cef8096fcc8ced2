"""Traces and their parts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from hashlib import blake2b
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
    bindparam,
    select,
    text,
    update,
)

from monitor.core.clock import DAY
from monitor.core.part import Part
from monitor.store import texts
from monitor.store.sql import Key, Serial, among, insert, insert_rows, metadata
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
    for trace in _lock(db, by_trace, now):
        known = {trace.part_keys[at : at + KEY_BYTES] for at in range(0, len(trace.part_keys), KEY_BYTES)}
        new = {key: part for part in by_trace[trace.project, trace.id] if (key := _key(part)) not in known}
        room = 0 if trace.expired else MAX_PARTS - len(known)
        if len(new) > room:
            why = "the turn's text has expired" if trace.expired else f"a trace may have {MAX_PARTS:,} spans"
            added.refused += [why] * (len(new) - room)
            new = dict(list(new.items())[:room])
        if not new:
            continue
        has_root = trace.has_root or any(part.is_root for part in new.values())
        deliveries.append((trace.scope, [stored_fields(part) for part in new.values()]))
        keys = trace.part_keys + b"".join(new)
        changes.append({"trace": trace.pk, "revision": trace.revision + 1, "part_keys": keys, "has_root": has_root})
        added.has_root[trace.pk] = has_root
        added.pks[trace.project, trace.id] = trace.pk
        added.parts += new.values()
    if changes:
        db.execute(update(traces).where(traces.c.pk == bindparam("trace")), changes)
        bodies = zip(changes, texts.pack(db, deliveries), strict=True)
        insert_rows(db, parts, [(change["trace"], change["revision"], body) for change, body in bodies])
    return added


def _lock(db: Connection, by_trace: Mapping[TraceKey, Sequence[Part]], now: int) -> Sequence[Any]:
    """Create the traces that are missing, and return all of them locked."""
    if not by_trace:
        return []
    blank = {"revision": 0, "part_keys": b"", "has_root": False, "arrived": now, "expired": False}
    rows = [{"project": key[0], "id": key[1], "scope": _scope(by_trace[key], now)} | blank for key in sorted(by_trace)]
    statement = insert(db, traces).on_conflict_do_update(
        index_elements=["id", "project"], set_={"revision": traces.c.revision}
    )
    return db.execute(statement.returning(traces), rows).all()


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


def _key(part: Part) -> bytes:
    return part_key(part.kind, part.id, part.version)


def stored_fields(part: Part) -> dict[str, Any]:
    """Return a part as it is stored: without its trace's key, and without empty fields."""
    return {name: value for name in _STORED_FIELDS if (value := getattr(part, name))}


def load(db: Connection, pks: Collection[int]) -> list[Trace]:
    """Return those of these traces that still have their parts."""
    found: dict[int, Trace] = {}
    query = select(traces.c.pk, traces.c.revision, traces.c.scope, traces.c.project, traces.c.id, parts.c.body)
    rows = db.execute(query.join(parts).where(among(db, traces.c.pk, pks)).order_by(*parts.primary_key)).all()
    deliveries = texts.unpack(db, [body for *_, body in rows])
    for (pk, revision, scope, project, id_, _), delivery in zip(rows, deliveries, strict=True):
        trace = found.setdefault(pk, Trace(pk, revision, scope, []))
        trace.parts.extend([Part(project, id_, **stored) for stored in delivery])
    return list(found.values())


def revisions(db: Connection, pks: Collection[int]) -> dict[int, int]:
    """Return the current revision of each trace that still takes parts."""
    query = select(traces.c.pk, traces.c.revision).where(among(db, traces.c.pk, pks), ~traces.c.expired)
    return dict(db.execute(query).all())


def recent(db: Connection, limit: int) -> list[Trace]:
    """Return the traces that arrived last, newest first."""
    pks = db.scalars(select(traces.c.pk).where(~traces.c.expired).order_by(traces.c.pk.desc()).limit(limit)).all()
    return sorted(load(db, pks), key=lambda trace: -trace.pk)
