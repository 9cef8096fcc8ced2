"""Deletes the text of old traces, and keeps all that is counted about them."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select, tuple_, update

from judges import Turn
from monitor.store import search, text_policy, texts, turns
from monitor.store.feedback import feedback
from monitor.store.traces import parts, traces

KEPT_FIELDS = {"tags", "topic", "release", "prompt", "model", "language", "finish_reason", "handoff", "source_url"}


def due(db: Connection, arrived_before: int, limit: int) -> list[int]:
    """Return settled traces that are old enough, leaving out those that a label or the like keeps."""
    query = select(traces.c.pk).join(turns.turns).where(~traces.c.expired, traces.c.arrived < arrived_before)
    for table, policy in text_policy.declared():
        if policy.kind == "prevents_expiry":
            query = query.where(~exists().where(table.c.turn == traces.c.pk))
    return list(
        db.scalars(query.where(turns.turns.c.revision == traces.c.revision).order_by(traces.c.arrived).limit(limit))
    )


def expire(db: Connection, pks: Collection[int]) -> None:
    """Delete these traces' text from every table, as each table's policy says."""
    for table, policy in text_policy.declared():
        if policy.expire:
            policy.expire(db, pks)
        elif policy.kind == "deleted":
            db.execute(delete(table).where(table.c.turn.in_(pks)))
        elif policy.kind == "cleared":
            db.execute(update(table).where(table.c.turn.in_(pks)).values(policy.cleared))
    stored = turns.load(db, pks)
    search.remove(db, {pk: item.turn for pk, item in stored.items()})
    marked = update(traces).where(traces.c.pk.in_(pks)).values(expired=True)
    scopes: dict[int, int] = dict(db.execute(marked.returning(traces.c.pk, traces.c.scope)).all())
    kept = {pk: item.turn.model_dump(include=KEPT_FIELDS) for pk, item in stored.items()}
    turns.save_bodies(db, {pk: (scopes[pk], Turn(input="", partial=True, **fields)) for pk, fields in kept.items()})
    db.execute(delete(parts).where(parts.c.trace.in_(pks)))
    heads = [item.head for item in stored.values()]
    subjects = {(h.project, "turn", h.id) for h in heads} | {(h.project, "session", h.session_id or "") for h in heads}
    about = tuple_(feedback.c.project, feedback.c.about, feedback.c.about_id).in_(subjects)
    indexed = (feedback.c.about.in_(("turn", "session")), feedback.c.about_id.in_({id_ for _, _, id_ in subjects}))
    db.execute(update(feedback).where(*indexed, about).values(comment=None))
    _drop_unused_texts(db, set(scopes.values()))


def _drop_unused_texts(db: Connection, scopes: Collection[int]) -> None:
    used: list[bytes] = []
    for table, trace in ((parts, parts.c.trace), (turns.bodies, turns.bodies.c.turn)):
        query = select(table.c.body).join_from(traces, table, trace == traces.c.pk)
        used += db.scalars(query.where(traces.c.scope.in_(scopes))).all()
    texts.keep_only(db, scopes, used)
