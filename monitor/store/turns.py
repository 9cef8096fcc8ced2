"""Turns: a narrow row for counting, and a packed body for reading."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Select,
    Table,
    bindparam,
    delete,
    select,
)

from judges import Turn
from monitor.core.clock import FOREVER, moment
from monitor.core.projects import Projects
from monitor.store import sampled_turns, texts
from monitor.store.segments import segments
from monitor.store.sql import Json, Key, Serial, among, chunks, in_projects, insert_rows, metadata, upsert_rows
from monitor.store.text_policy import BUILT_IN, NO_CUSTOMER_TEXT
from monitor.store.traces import traces

turns = Table(
    "turns",
    metadata,
    Column("pk", Serial, ForeignKey("traces.pk", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("revision", Integer, nullable=False),
    Column("stream", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("session_id", Key),
    Column("user_id", Key),
    Column("segments", Json, nullable=False),
    # The chance that model judges see the turn, and what it would be without flags. Both only rise.
    Column("probability", Double),
    Column("unflagged_probability", Double),
    # The set of model judges that the turn was offered to: see `store.sampling`.
    Column("panel", Integer),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost_usd", Double),
    Column("latency_ms", Double),
    Index(None, "time", "stream"),
    Index(None, "session_id", "time"),
    Index(None, "user_id"),
    info=BUILT_IN,
)


def turn_column(*, primary_key: bool = True) -> Column[int]:
    """Return the `turn` column for a table whose rows belong to a turn, and are deleted with it."""
    target = ForeignKey("turns.pk", ondelete="CASCADE")
    return Column("turn", Serial, target, primary_key=primary_key, nullable=False, autoincrement=False)


bodies = Table("bodies", metadata, turn_column(), Column("body", LargeBinary, nullable=False), info=BUILT_IN)

# Lists a segment's turns by time. It has no foreign key, which would need a second index: see `unlist`.
members = Table(
    "members",
    metadata,
    Column("segment", BigInteger, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("turn", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)

_IN_COLUMNS = ("session_id", "user_id", "input_tokens", "output_tokens", "cost_usd", "latency_ms")
_in_columns = attrgetter(*_IN_COLUMNS)
_NOT_IN_BODY = {"id", "time", "project", "environment", "feedback", *_IN_COLUMNS}


@dataclass(frozen=True, slots=True)
class TurnSummary:
    """A stored turn without its text. Its pk and revision are its trace's."""

    pk: int
    revision: int
    project: str
    id: str
    time: int
    session_id: str | None
    segments: tuple[int, ...]
    probability: float | None = None
    unflagged_probability: float | None = None
    expired: bool = False
    """Its text is gone, so nothing may be read from it again."""

    @property
    def stream(self) -> int:
        return self.segments[0]


@dataclass(frozen=True, slots=True)
class StoredTurn:
    head: TurnSummary
    turn: Turn


def select_summaries() -> Select[Any]:
    """Return the query whose rows `summary_from_row` reads, for other modules to add conditions to."""
    t = turns.c
    columns = (t.pk, t.revision, traces.c.project, traces.c.id, t.time, t.session_id, t.segments)
    return select(*columns, t.probability, t.unflagged_probability, traces.c.expired).join_from(turns, traces)


def summary_from_row(row: Sequence[Any]) -> TurnSummary:
    pk, revision, project, id_, time, session_id, segment_pks, probability, unflagged, expired = row[:10]
    return TurnSummary(
        pk, revision, project, id_, time, session_id, tuple(segment_pks), probability, unflagged, expired
    )


def summaries(db: Connection, pks: Collection[int]) -> dict[int, TurnSummary]:
    rows = (row for chunk in chunks(pks) for row in db.execute(select_summaries().where(turns.c.pk.in_(chunk))))
    return {row.pk: summary_from_row(row) for row in rows}


def find(db: Connection, ids: Collection[str], projects: Projects) -> list[TurnSummary]:
    """Return the projects' turns that have these ids."""
    query = select_summaries().where(in_projects(traces.c.project, projects))
    return [summary_from_row(row) for chunk in chunks(ids) for row in db.execute(query.where(traces.c.id.in_(chunk)))]


def of_session(
    db: Connection, project: str, session_id: str, since: int, *, before: int, limit: int
) -> list[TurnSummary]:
    """Return a session's first `limit` turns from `since` on, preceded by up to `before` earlier ones."""
    query = select_summaries().where(turns.c.session_id == session_id, traces.c.project == project)
    earlier = db.execute(query.where(turns.c.time < since).order_by(turns.c.time.desc()).limit(before)).all()
    later = db.execute(query.where(turns.c.time >= since).order_by(turns.c.time).limit(limit)).all()
    return sorted(map(summary_from_row, [*earlier, *later]), key=in_order)


def of_stream(db: Connection, stream: int, since: int, count: int) -> list[TurnSummary]:
    """Return a stream's first `count` turns from `since` on, and any others that share the last one's time."""
    later = (turns.c.stream == stream, turns.c.time >= since)
    until = db.scalar(select(turns.c.time).where(*later).order_by(turns.c.time).offset(count - 1).limit(1))
    query = select_summaries().where(*later, turns.c.time <= (FOREVER if until is None else until))
    return sorted(map(summary_from_row, db.execute(query)), key=in_order)


def in_order(head: TurnSummary) -> tuple[int, int, str]:
    """Return a sort key that does not depend on the order of arrival. Among equal times, `t9` comes before `t10`."""
    return head.time, len(head.id), head.id


def load(db: Connection, pks: Collection[int], *, brief: bool = False) -> dict[int, StoredTurn]:
    """Return turns with their text, but without feedback.

    A `brief` one has no documents, and one message of history.
    """
    if not pks:
        return {}
    query = (
        select_summaries()
        .add_columns(segments.c.environment, *turns.c[_IN_COLUMNS], bodies.c.body)
        .join(bodies, bodies.c.turn == turns.c.pk)
        .join(segments, segments.c.pk == turns.c.stream)
    )
    found, names = {}, ("environment", *_IN_COLUMNS)
    for chunk in chunks(pks):
        rows = db.execute(query.where(among(db, turns.c.pk, chunk))).all()
        for row, body in zip(rows, texts.unpack(db, [row[-1] for row in rows]), strict=True):
            head = summary_from_row(row)
            body.update(zip(names, row[-1 - len(names) : -1], strict=True))
            body.update(id=head.id, project=head.project, time=moment(head.time))
            if brief:
                body.update(documents=(), history=body.get("history", [])[-1:])
            found[head.pk] = StoredTurn(head, Turn.model_validate(body))
    return found


def save_bodies(db: Connection, scoped: Mapping[int, tuple[int, Turn]]) -> None:
    """Store the text of turns, given by pk with their traces' scopes."""
    fields = [(scope, turn.model_dump(exclude=_NOT_IN_BODY, exclude_defaults=True)) for scope, turn in scoped.values()]
    db.execute(delete(bodies).where(among(db, bodies.c.turn, scoped)))
    insert_rows(db, bodies, list(zip(scoped, texts.pack(db, fields), strict=True)))


def save(db: Connection, settled: Sequence[tuple[TurnSummary, Turn, int]], replaced: Collection[TurnSummary]) -> None:
    """Store turns, each with its trace's scope, in place of their earlier revisions."""
    unlist(db, replaced)
    rows = [
        (head.pk, head.revision, head.stream, head.time, orjson.dumps(head.segments).decode(), *_in_columns(turn))
        for head, turn, _ in settled
    ]
    upsert_rows(db, turns, ("pk", "revision", "stream", "time", "segments", *_IN_COLUMNS), rows)
    save_bodies(db, {head.pk: (scope, turn) for head, turn, scope in settled})
    insert_rows(db, members, [(pk, head.time, head.pk) for head, _, _ in settled for pk in head.segments[1:]])
    sampled_turns.add(db, (head for head, _, _ in settled))


def revise(db: Connection, changed: Sequence[tuple[TurnSummary, Turn]], replaced: Collection[TurnSummary]) -> None:
    """Store new segments for turns whose text and verdicts have not changed."""
    scoped = select(traces.c.pk, traces.c.scope).where(among(db, traces.c.pk, [head.pk for head in replaced]))
    scopes: dict[int, int] = dict(db.execute(scoped).all())
    save(db, [(head, turn, scopes[head.pk]) for head, turn in changed], replaced)


def remove(db: Connection, gone: Collection[TurnSummary]) -> None:
    """Delete turns and all the rows that belong to them. Their traces stay."""
    unlist(db, gone)
    if gone:
        db.execute(delete(turns).where(among(db, turns.c.pk, [head.pk for head in gone])))


def unlist(db: Connection, gone: Collection[TurnSummary]) -> None:
    """Take turns off their segments' lists. Whoever deletes a turn must call it."""
    sampled_turns.remove(db, gone)
    if rows := [{"segment": pk, "time": head.time, "turn": head.pk} for head in gone for pk in head.segments[1:]]:
        db.execute(delete(members).where(*(column == bindparam(column.name) for column in members.c)), rows)
