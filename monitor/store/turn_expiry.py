"""Deletes old traces whose text has expired, with their turns and all that belongs to them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select

from monitor.store import owners, turns
from monitor.store.derived_traces import derived_traces
from monitor.store.feedback import Subject, feedback
from monitor.store.harvest import reviews
from monitor.store.labels import labels
from monitor.store.people import lookups
from monitor.store.retention import drop_unused_texts, lock_scopes, unlocked
from monitor.store.segments import segments
from monitor.store.sql import among
from monitor.store.traces import traces
from monitor.store.turns import TurnSummary

_T = turns.turns.c


class OldTrace(NamedTuple):
    """A trace that is due to be deleted. If it has no turn, its stream and time are zero."""

    stream: int
    time: int
    pk: int
    arrived: int


def _may_go() -> list[ColumnElement[bool]]:
    # Deleting a source would take its derived traces with it, so it waits until they have gone.
    keeping = (labels.c.turn, reviews.c.turn, derived_traces.c.source)
    return [traces.c.expired.expression, *(~exists().where(column == traces.c.pk) for column in keeping)]


def due(db: Connection, arrived_before: int, limit: int) -> list[OldTrace]:
    """Return the oldest traces to delete."""
    query = select(func.coalesce(_T.stream, 0), func.coalesce(_T.time, 0), traces.c.pk, traces.c.arrived)
    query = query.outerjoin_from(traces, turns.turns).where(traces.c.arrived < arrived_before, *_may_go())
    return [OldTrace(*row) for row in db.execute(query.order_by(traces.c.arrived).limit(limit))]


def lock_due(db: Connection, pks: Collection[int]) -> list[int]:
    """Lock those of these traces that may still be deleted and that no request is using, and return them."""
    return list(db.scalars(select(traces.c.pk).where(among(db, traces.c.pk, lock_scopes(db, pks)), *_may_go())))


def delete_traces(db: Connection, pks: Collection[int], heads: Collection[TurnSummary]) -> None:
    """Delete traces, of which `heads` are the turns. A session's feedback and lookups go with its last turn."""
    turns.unlist(db, heads)
    gone = delete(traces).where(among(db, traces.c.pk, pks)).returning(traces.c.project, traces.c.id, traces.c.scope)
    rows = db.execute(gone).all()
    drop_unused_texts(db, {row.scope for row in rows})
    subjects = {(row.project, "turn", row.id) for row in rows} | _ended_sessions(db, heads)
    for project, about in {subject[:2] for subject in subjects}:
        ids = [subject[2] for subject in subjects if subject[:2] == (project, about)]
        for table in (feedback, lookups):
            own = (table.c.project == project, table.c.about == about, among(db, table.c.about_id, ids))
            db.execute(delete(table).where(unlocked(db, table, *own)))


def _ended_sessions(db: Connection, heads: Collection[TurnSummary]) -> set[Subject]:
    sessions = {(head.project, head.session_id) for head in heads if head.session_id}
    ids = {id_ for _, id_ in sessions}
    with_turns = select(segments.c.project, _T.session_id).join_from(turns.turns, segments, segments.c.pk == _T.stream)
    sessions -= set(db.execute(with_turns.where(among(db, _T.session_id, ids)).distinct()).all())
    sessions -= {
        (project, id_) for id_, _, project in owners.traces_naming(db, "session", {id_ for _, id_ in sessions})
    }
    return {(project, "session", id_) for project, id_ in sessions}
