"""Finds and deletes everything that belongs to some sessions."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select, tuple_

from monitor.store import people, search, text_policy, texts, traces, turns
from monitor.store.feedback import Subject, feedback
from monitor.store.sql import chunks
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row

_traces, _turns = traces.traces, turns.turns


def turns_where(db: Connection, column: str, ids: Collection[str]) -> list[TurnSummary]:
    """The turns with one of these values in `user_id` or `session_id`, in any project."""
    queries = (select_summaries().where(_turns.c[column].in_(chunk)) for chunk in chunks(ids))
    return [summary_from_row(row) for query in queries for row in db.execute(query)]


def projects_with_feedback(db: Connection, session_id: str) -> set[str]:
    return set(
        db.scalars(select(feedback.c.project).where(feedback.c.about == "session", feedback.c.about_id == session_id))
    )


def sharing_text(db: Connection, pks: Collection[int]) -> dict[int, Subject]:
    """These traces, and any that share a scope of text with them, settled or not."""
    found: dict[int, Subject] = {}
    for chunk in chunks(pks):
        scopes = select(_traces.c.scope).where(_traces.c.pk.in_(chunk))
        query = select(_traces.c.pk, _traces.c.project, _traces.c.id).where(_traces.c.scope.in_(scopes))
        found |= {pk: (project, "turn", id_) for pk, project, id_ in db.execute(query)}
    return found


def erase(db: Connection, pks: Collection[int], subjects: Collection[Subject]) -> None:
    """`pks` must be closed under `sharing_text`. Rows that hang on a turn go with it by cascade."""
    scopes: set[int] = set()
    for chunk in chunks(pks, 500):
        for _, policy in text_policy.declared():
            if policy.erase:
                policy.erase(db, chunk)
        stored = turns.load(db, chunk)
        search.remove(db, {pk: item.turn for pk, item in stored.items() if not item.head.expired})
        turns.unlist(db, [item.head for item in stored.values()])
        scopes.update(db.scalars(delete(_traces).where(_traces.c.pk.in_(chunk)).returning(_traces.c.scope)))
    texts.keep_only(db, scopes, [])
    for some in chunks(subjects):
        db.execute(delete(feedback).where(tuple_(feedback.c.project, feedback.c.about, feedback.c.about_id).in_(some)))
    people.remove_lookups(db, subjects)
