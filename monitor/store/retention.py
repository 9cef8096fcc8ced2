"""Deletes the text of old traces and feedback, and keeps all that is counted about them."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Exists, Text, bindparam, cast, delete, exists, literal, select, update

from judges import Turn
from monitor.store import owners, queues, search, text_policy, texts, turns
from monitor.store.feedback import Given, feedback
from monitor.store.sql import among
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


def due(db: Connection, arrived_before: int, limit: int) -> list[int]:
    """Return the oldest traces whose text should go, whether or not they became turns."""
    query = select(traces.c.pk).where(~traces.c.expired, traces.c.arrived < arrived_before)
    query = query.where(~is_queued(traces.c.pk), *(~kept for kept in _kept(traces.c.pk)))
    return list(db.scalars(query.order_by(traces.c.arrived).limit(limit)))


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
    own = [feedback.c[name] == bindparam(f"its_{name}") for name in ("project", "about", "about_id")]
    db.execute(
        update(feedback).where(*own, feedback.c.text_arrived.is_not(None)).values(text_arrived=AT_ONCE),
        [{"its_project": project, "its_about": about, "its_about_id": id_} for project, about, id_ in subjects],
    )
    return len(stored)


def expire_feedback(db: Connection, arrived_before: int, limit: int, is_counted: Callable[[Given], bool]) -> int:
    """Delete the comments and text values of old feedback, and return how many rows were changed.

    A text value stays if `is_counted` says that a rate depends on it, as on `thumbs: down`.
    """
    c = feedback.c
    its_turn = (c.about == "turn", traces.c.id == c.about_id, traces.c.project == c.project)
    query = select(feedback).where(c.text_arrived < arrived_before)
    query = query.where(*(~exists().where(*its_turn, kept) for kept in _kept(traces.c.pk)))
    changes: list[dict[str, Any]] = []
    for row in db.execute(query.limit(limit)):
        stays = not isinstance(row.value, str) or is_counted(Given(row.name, row.value, None, row.time, row.dated))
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
