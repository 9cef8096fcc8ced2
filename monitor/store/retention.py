"""Deletes the text of old traces and feedback, and keeps all that is counted about them."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Exists,
    Select,
    Table,
    Text,
    and_,
    bindparam,
    cast,
    delete,
    exists,
    literal,
    select,
    tuple_,
    update,
)

from judges import Turn
from monitor.store import owners, queues, search, text_policy, texts, turns
from monitor.store.feedback import FeedbackEntry, feedback
from monitor.store.sql import among, is_postgres
from monitor.store.traces import load, parts, traces
from monitor.store.work import work

KEPT_FIELDS = {"tags", "topic", "release", "prompt", "model", "language", "finish_reason", "handoff", "source_url"}
HOPELESS_ATTEMPTS = 20
"""A trace that failed to become a turn this often no longer waits for it, or its text would stay for ever."""
AT_ONCE = 0


def is_queued(pk: ColumnElement[int]) -> Exists:
    """Return the condition that a trace waits to be made into a turn."""
    key = literal("[") + cast(pk, Text) + "]"
    return exists().where(work.c.stage == queues.SETTLE, work.c.key == key, work.c.attempts < HOPELESS_ATTEMPTS)


def _kept(pk: ColumnElement[int]) -> list[Exists]:
    """Return a condition for each table, such as labels, whose rows keep a turn's text."""
    keeping = (table for table, policy in text_policy.declared() if policy.kind == "prevents_expiry")
    return [exists().where(table.c.turn == pk) for table in keeping]


def _may_expire() -> list[ColumnElement[bool]]:
    return [~traces.c.expired, ~is_queued(traces.c.pk), *(~kept for kept in _kept(traces.c.pk))]


def due(db: Connection, arrived_before: int, limit: int) -> dict[int, int]:
    """Return the arrival of the oldest traces whose text should go, by pk, whether or not they became turns."""
    query = select(traces.c.pk, traces.c.arrived).where(traces.c.arrived < arrived_before, *_may_expire())
    return dict(db.execute(query.order_by(traces.c.arrived).limit(limit)).all())


def lock_due(db: Connection, pks: Collection[int]) -> list[int]:
    """Lock those of these traces whose text may still expire and that no request is using, and return them."""
    return list(db.scalars(select(traces.c.pk).where(among(db, traces.c.pk, lock_scopes(db, pks)), *_may_expire())))


def lock_scopes(db: Connection, pks: Collection[int]) -> list[int]:
    """Lock every trace that shares text with these, without waiting. Return those for which all locks were free.

    A request locks a trace before it refers to stored text, so that text can then be deleted beside other requests.
    """
    if not is_postgres(db):
        return list(pks)
    scopes = dict(db.execute(select(traces.c.pk, traces.c.scope).where(among(db, traces.c.pk, pks))).all())
    sharing = select(traces.c.pk, traces.c.scope).where(among(db, traces.c.scope, set(scopes.values())))
    locked = set(db.scalars(sharing.with_for_update(skip_locked=True)))
    in_use = {scope for pk, scope in db.execute(sharing) if pk not in locked}
    return [pk for pk, scope in scopes.items() if scope not in in_use]


def unlocked(db: Connection, table: Table, *wanted: ColumnElement[bool]) -> ColumnElement[bool]:
    """Return the condition for the wanted rows that no request holds. Waiting for one could end in a deadlock."""
    if not is_postgres(db):
        return and_(*wanted)
    free = select(*table.primary_key).where(*wanted).correlate(None).with_for_update(skip_locked=True)
    return tuple_(*table.primary_key).in_(free)


def expire(db: Connection, pks: Collection[int]) -> int:
    """Delete these traces' text from every table, and return how many of them were turns.

    Their feedback becomes due for `expire_feedback`.
    """
    for table, policy in text_policy.declared():
        if policy.expire:
            policy.expire(db, pks)
        elif policy.kind == "deleted":
            db.execute(delete(table).where(table.c.turn.in_(pks)))
        elif policy.kind == "cleared":
            db.execute(update(table).where(table.c.turn.in_(pks)).values(policy.cleared))
    stored = turns.load(db, pks)
    search.remove(db, {pk: item.turn for pk, item in stored.items()})
    owners.remove(db, load(db, pks))
    marked = update(traces).where(traces.c.pk.in_(pks)).values(expired=True)
    rows = db.execute(marked.returning(traces.c.pk, traces.c.scope, traces.c.project, traces.c.id)).all()
    scopes = {row.pk: row.scope for row in rows}
    kept = {pk: item.turn.model_dump(include=KEPT_FIELDS) for pk, item in stored.items()}
    turns.save_bodies(db, {pk: (scopes[pk], Turn(input="", partial=True, **fields)) for pk, fields in kept.items()})
    db.execute(delete(parts).where(parts.c.trace.in_(pks)))
    drop_unused_texts(db, set(scopes.values()))

    subjects = {(row.project, "turn", row.id) for row in rows}
    subjects |= {(s.head.project, "session", s.head.session_id) for s in stored.values() if s.head.session_id}
    c = feedback.c
    for project, about in {subject[:2] for subject in subjects}:
        ids = [subject[2] for subject in subjects if subject[:2] == (project, about)]
        own = (c.project == project, c.about == about, among(db, c.about_id, ids), c.text_arrived.is_not(None))
        db.execute(update(feedback).where(unlocked(db, feedback, *own)).values(text_arrived=AT_ONCE))
    return len(stored)


def _due_feedback(arrived_before: int) -> Select[Any]:
    c = feedback.c
    its_turn = (c.about == "turn", traces.c.id == c.about_id, traces.c.project == c.project)
    is_kept = (exists().where(*its_turn, kept) for kept in _kept(traces.c.pk))
    return select(feedback).where(c.text_arrived < arrived_before, *(~kept for kept in is_kept))


def has_due_feedback(db: Connection, arrived_before: int) -> bool:
    """Return whether `expire_feedback` has anything to do."""
    return db.execute(_due_feedback(arrived_before).limit(1)).first() is not None


def expire_feedback(
    db: Connection, arrived_before: int, limit: int, is_counted: Callable[[FeedbackEntry], bool]
) -> int:
    """Delete the comments and text values of old feedback, and return how many rows were changed.

    A text value stays if `is_counted` says that a rate depends on it, as on `thumbs: down`.
    """
    changes: list[dict[str, Any]] = []
    for row in db.execute(_due_feedback(arrived_before).limit(limit).with_for_update(skip_locked=True)).all():
        stays = not isinstance(row.value, str) or is_counted(
            FeedbackEntry(row.name, row.value, None, row.time, row.dated)
        )
        key = {f"its_{column.name}": row._mapping[column] for column in feedback.primary_key}
        changes.append(key | {"value": row.value if stays else "", "comment": None, "text_arrived": None})
    if changes:
        own = (column == bindparam(f"its_{column.name}") for column in feedback.primary_key)
        db.execute(update(feedback).where(*own), changes)
    return len(changes)


def drop_unused_texts(db: Connection, scopes: Collection[int]) -> None:
    """Delete the strings of these scopes that no remaining part or turn refers to."""
    used: list[bytes] = []
    for table, trace in ((parts, parts.c.trace), (turns.bodies, turns.bodies.c.turn)):
        query = select(table.c.body).join_from(traces, table, trace == traces.c.pk)
        used += db.scalars(query.where(among(db, traces.c.scope, scopes))).all()
    texts.keep_only(db, scopes, used)
