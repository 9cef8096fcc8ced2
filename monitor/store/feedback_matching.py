"""The queries that find feedback's turn or session, and move feedback to that project."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, select

from monitor.store import feedback, stored_ids
from monitor.store.feedback import Subject
from monitor.store.people import lookups
from monitor.store.sql import among, insert_missing
from monitor.store.traces import traces

_feedback = feedback.feedback


def projects_having(db: Connection, subjects: Collection[Subject]) -> dict[tuple[str, str], set[str]]:
    """Return the projects that have each of these turns or sessions, by `turn` or `session` and the id."""
    turn_ids, session_ids = ({id_ for _, about, id_ in subjects if about == kind} for kind in ("turn", "session"))
    found = defaultdict(set)
    for project, id_ in db.execute(select(traces.c.project, traces.c.id).where(among(db, traces.c.id, turn_ids))):
        found["turn", id_].add(project)
    for project, about, id_ in stored_ids.sessions(db, session_ids):
        found[about, id_].add(project)
    return found


def movable(db: Connection, ids: Collection[str]) -> set[Subject]:
    """Return the subjects with these ids whose feedback named no project."""
    c = _feedback.c
    wanted = (c.about.in_(("turn", "session")), among(db, c.about_id, ids), c.any_project)
    return {(row[0], row[1], row[2]) for row in db.execute(select(c.project, c.about, c.about_id).where(*wanted))}


def _of_subject(subject: Subject) -> list[ColumnElement[bool]]:
    project, about, id_ = subject
    return [_feedback.c.about == about, _feedback.c.about_id == id_, _feedback.c.project == project]


def move(db: Connection, subject: Subject, project: str | None) -> None:
    """Move a subject's feedback that named no project into this one, or delete it if there is none."""
    taken = db.execute(delete(_feedback).where(*_of_subject(subject), _feedback.c.any_project).returning(_feedback))
    rows = [row._asdict() | {"project": project, "any_project": False} for row in taken]
    if rows and project is not None:
        feedback.upsert_rows(db, rows)
        # Erasure finds a comment by the e-mail addresses and phones that were in it, each of which left a placeholder.
        if any("<" in f"{row['value']}{row['comment']}" for row in rows):
            own = (lookups.c.project == subject[0], lookups.c.about == subject[1], lookups.c.about_id == subject[2])
            found = db.execute(select(lookups).where(*own))
            insert_missing(db, lookups, [row._asdict() | {"project": project} for row in found])
