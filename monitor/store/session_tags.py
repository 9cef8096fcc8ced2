"""The tags that the configured rules gave each turn of a session, or that it kept from the turn before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Connection, Table, select

from monitor.store.sql import Json, chunks, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.traces import traces
from monitor.store.turns import turn_column, turns

session_tags = Table(
    "session_tags",
    metadata,
    turn_column(),
    Column("is_own", Boolean, nullable=False),
    Column("tags", Json, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Tagged:
    pk: int
    project: str
    session_id: str
    time: int
    id: str
    is_own: bool
    tags: list[str]


def save(db: Connection, given: Sequence[Tagged]) -> None:
    upsert(db, session_tags, [{"turn": row.pk, "is_own": row.is_own, "tags": row.tags} for row in given])


def of_sessions(db: Connection, session_ids: Collection[str], since: int, until: int) -> list[Tagged]:
    columns = (turns.c.pk, traces.c.project, turns.c.session_id, turns.c.time, traces.c.id)
    query = select(*columns, session_tags.c.is_own, session_tags.c.tags).join_from(turns, traces).join(session_tags)
    query = query.where(turns.c.time.between(since, until))
    return [Tagged(*row) for ids in chunks(session_ids) for row in db.execute(query.where(turns.c.session_id.in_(ids)))]
