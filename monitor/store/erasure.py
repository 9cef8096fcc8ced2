"""The queries that find a person's traces, and delete them from every table."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, func, select, tuple_

from monitor.store import owners, people, queues, retention, rollups, search, text_policy, traces, turns, work
from monitor.store.feedback import Subject, feedback
from monitor.store.segments import segments
from monitor.store.sql import among, chunks
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row

_traces, _turns = traces.traces, turns.turns
BATCH = 200


def turns_where(db: Connection, column: str, ids: Collection[str]) -> list[TurnSummary]:
    """Return the turns with one of these values in `user_id` or `session_id`, in any project."""
    return [summary_from_row(row) for row in db.execute(select_summaries().where(among(db, _turns.c[column], ids)))]


def traces_with_ids(db: Connection, subjects: Collection[Subject]) -> set[int]:
    """Return the pks of the traces that these subjects name as their `turn`, whether or not they became turns."""
    ids = {id_ for _, about, id_ in subjects if about == "turn"}
    rows = db.execute(select(_traces.c.pk, _traces.c.project, _traces.c.id).where(among(db, _traces.c.id, ids)))
    return {pk for pk, project, id_ in rows if (project, "turn", id_) in subjects}


def sharing_text(db: Connection, pks: Collection[int]) -> dict[int, Subject]:
    """Return these traces, and any that share a scope of text with them, each as the subject of feedback."""
    scopes = select(_traces.c.scope).where(among(db, _traces.c.pk, pks))
    query = select(_traces.c.pk, _traces.c.project, _traces.c.id).where(_traces.c.scope.in_(scopes))
    return {pk: (project, "turn", id_) for pk, project, id_ in db.execute(query)}


def with_derived_traces(db: Connection, pks: Collection[int]) -> dict[int, Subject]:
    """Return these traces and those derived from them, whose ids extend theirs, without the rest of their sessions."""
    shared = sharing_text(db, pks)
    prefixes = tuple(f"{shared[pk][2]}:" for pk in pks if pk in shared)
    return {pk: subject for pk, subject in shared.items() if pk in pks or subject[2].startswith(prefixes)}


def without_current_turn(db: Connection, pks: Collection[int]) -> set[int]:
    """Return those of the traces that have no turn, or one that lacks their latest parts."""
    is_current = exists().where(_turns.c.pk == _traces.c.pk, _turns.c.revision == _traces.c.revision)
    return set(db.scalars(select(_traces.c.pk).where(among(db, _traces.c.pk, pks), ~is_current)))


def count_awaiting_first_turn(db: Connection, pks: Collection[int]) -> int:
    """Count those of the traces that have no turn, and are queued to get one."""
    waiting = (retention.is_queued(_traces.c.pk), ~exists().where(_turns.c.pk == _traces.c.pk))
    return db.scalar(select(func.count()).where(among(db, _traces.c.pk, pks), *waiting)) or 0


def erase(db: Connection, pks: Collection[int], subjects: Collection[Subject]) -> int:
    """Delete traces, and the feedback and lookups of the subjects. Returns the number of spans that went.

    Rows that belong to a turn go with it by cascade.
    """
    scopes, segment_pks, spans = set[int](), set[int](), 0
    for chunk in chunks(pks, BATCH):
        for _, policy in text_policy.declared():
            if policy.erase:
                policy.erase(db, chunk)
        loaded, stored = traces.load(db, chunk), turns.load(db, chunk)
        spans += sum(part.kind == "span" for trace in loaded for part in trace.parts)
        segment_pks.update(pk for item in stored.values() for pk in item.head.segments[1:])
        owners.remove(db, loaded)
        search.remove(db, {pk: item.turn for pk, item in stored.items() if not item.head.expired})
        turns.unlist(db, [item.head for item in stored.values()])
        work.remove(db, queues.SETTLE, [(pk,) for pk in chunk])
        scopes.update(db.scalars(delete(_traces).where(_traces.c.pk.in_(chunk)).returning(_traces.c.scope)))
    retention.drop_unused_texts(db, scopes)
    # A tag or a metadata value that nobody else had may say something about the person.
    rollups.drop_empty_segments(db, among(db, segments.c.pk, segment_pks))
    for some in chunks(subjects):
        db.execute(delete(feedback).where(tuple_(feedback.c.project, feedback.c.about, feedback.c.about_id).in_(some)))
    people.remove_lookups(db, subjects)
    return spans
