"""Traces that are derived from one with several exchanges, so that each exchange is a turn with a trace of its own.

A derived trace has its source's text scope and time of arrival, so erasure and retention reach both together.
"""

from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b

import orjson
from sqlalchemy import BigInteger, Column, Connection, ForeignKey, Index, Table, delete, select, update

from monitor.core.part import DERIVED, Part
from monitor.store import texts
from monitor.store.sql import among, insert, insert_rows, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.traces import KEY_BYTES, parts, stored_fields, traces

derived_traces = Table(
    "derived_traces",
    metadata,
    Column("trace", BigInteger, ForeignKey("traces.pk", ondelete="CASCADE"), primary_key=True),
    Column(
        "source",
        BigInteger,
        ForeignKey("traces.pk", name="derived_traces_to_source", ondelete="CASCADE"),
        nullable=False,
    ),
    Index(None, "source"),
    info=NO_CUSTOMER_TEXT,
)


def sources_among(db: Connection, pks: Collection[int]) -> set[int]:
    """Return those of these traces from which others were derived."""
    query = select(derived_traces.c.source).where(among(db, derived_traces.c.source, pks))
    return set(db.scalars(query)) if pks else set()


def save(db: Connection, source_pk: int, exchanges: Mapping[str, Sequence[Part]]) -> list[int]:
    """Store a trace's later exchanges, each under the id of one of its spans. Returns the traces that changed.

    An exchange keeps the trace of any span that it still holds. A trace whose exchange is gone is emptied.
    """
    source = db.execute(select(traces).where(traces.c.pk == source_pk)).one()
    linked = select(traces).join(derived_traces, derived_traces.c.trace == traces.c.pk)
    unclaimed = {row.id: row for row in db.execute(linked.where(derived_traces.c.source == source_pk))}
    wanted = []
    for anchor, spans in exchanges.items():
        ids = [f"{source.id}:{id_}" for id_ in (anchor, *(span.id for span in spans))]
        row = next((unclaimed.pop(id_) for id_ in ids if id_ in unclaimed), None)
        if row is None:
            blank = {"revision": 0, "part_keys": b"", "has_root": True, "expired": False}
            shared = {"project": source.project, "scope": source.scope, "arrived": source.arrived}
            statement = insert(db, traces).values(id=ids[0], **shared, **blank).on_conflict_do_nothing()
            if (row := db.execute(statement.returning(traces)).first()) is None:
                continue  # A client sent a trace with this very id, and it is not ours to overwrite.
            insert_rows(db, derived_traces, [(row.pk, source_pk)])
        wanted.append((row, spans))
    wanted += [(row, [Part(source.project, row.id, DERIVED, "gone")]) for row in unclaimed.values()]

    changed = []
    for row, spans in wanted:
        delivery = [stored_fields(span) | {"arrival": source.arrived} for span in spans]
        digest = blake2b(orjson.dumps(delivery), digest_size=KEY_BYTES).digest()
        if digest != row.part_keys and not row.expired:
            db.execute(update(traces).where(traces.c.pk == row.pk).values(revision=row.revision + 1, part_keys=digest))
            db.execute(delete(parts).where(parts.c.trace == row.pk))
            insert_rows(db, parts, [(row.pk, row.revision + 1, texts.pack(db, [(source.scope, delivery)])[0])])
            changed.append(row.pk)
    return changed
