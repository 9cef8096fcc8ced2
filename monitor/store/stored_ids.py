"""Finds which of some ids the store already holds."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from monitor.store import owners, state
from monitor.store.feedback import Subject, feedback
from monitor.store.sql import among
from monitor.store.traces import TraceKey, traces
from monitor.store.turns import turns

PSEUDONYMOUS_PROJECTS = "pseudonymous_projects"


def pseudonymous_projects(db: Connection) -> frozenset[str]:
    """Return the `anon-…` projects that release 0.1.0 made. The upgrade lists them."""
    return frozenset(state.get(db, PSEUDONYMOUS_PROJECTS) or ())


def part_keys(db: Connection, trace_ids: Collection[str]) -> dict[TraceKey, bytes]:
    """Return the digests of the parts of each stored trace that has one of these ids."""
    query = select(traces.c.project, traces.c.id, traces.c.part_keys).where(among(db, traces.c.id, trace_ids))
    return {(project, id_): keys for project, id_, keys in db.execute(query)}


def sessions(db: Connection, ids: Collection[str]) -> set[Subject]:
    """Return the sessions with these ids that have a turn or a trace."""
    query = select(traces.c.project, turns.c.session_id).join_from(turns, traces).distinct()
    found = {(project, "session", id_) for project, id_ in db.execute(query.where(among(db, turns.c.session_id, ids)))}
    return found | {(project, "session", id_) for id_, _, project in owners.traces_naming(db, "session", ids)}


def feedback_keys(db: Connection, about_ids: Collection[str]) -> set[tuple[Subject, str]]:
    """Return the subject and key of all feedback on the turns or sessions with these ids."""
    c = feedback.c
    wanted = (c.about.in_(("turn", "session")), among(db, c.about_id, about_ids))
    rows = db.execute(select(c.project, c.about, c.about_id, c.key).where(*wanted))
    return {((project, about, id_), key) for project, about, id_, key in rows}
