"""Keeps a resend or a pull from bringing an erased person back."""

from collections.abc import Iterator
from functools import cache, partial

from monitor.core.clock import FOREVER
from monitor.core.part import Batch, Part, Score
from monitor.privacy.key import keyed_hash
from monitor.store import Connection, people

EVERY_PROJECT = ""


def tombstone(key: bytes, project: str, kind: str, id_: str) -> str:
    """`kind` is `turn`, `session`, `user` or `value`, and the id is as it is stored."""
    return keyed_hash(key, "tombstone", f"{project}\0{kind}\0{id_}")


def without_erased(db: Connection, key: bytes, batch: Batch) -> Batch:
    """Leave out the traces and feedback of erased people, unless they are dated after the erasure."""
    if not people.has_tombstones(db):
        return batch
    hashed = cache(partial(tombstone, key))
    items: list[Part | Score] = [*batch.parts, *batch.scores]
    marks = [[hashed(*name) for name in _names(item)] for item in items]
    until = people.find_tombstones(db, {mark for own in marks for mark in own})
    erased = [
        any(_time(item) <= until[mark] for mark in own if mark in until) for item, own in zip(items, marks, strict=True)
    ]
    # One span may name the person for its whole trace, whose other spans may come later.
    traces = {(part.project, part.trace_id) for part, gone in zip(batch.parts, erased, strict=False) if gone}
    people.add_tombstones(db, {hashed(project, "turn", id_) for project, id_ in traces}, FOREVER)
    scores = zip(batch.scores, erased[len(batch.parts) :], strict=True)
    return Batch(
        [part for part in batch.parts if (part.project, part.trace_id) not in traces],
        [score for score, gone in scores if not gone and (score.project, score.turn_id) not in traces],
        batch.refused,
    )


def _time(item: Part | Score) -> int:
    return (item.start if isinstance(item, Part) else item.time) or -FOREVER


def _names(item: Part | Score) -> Iterator[tuple[str, str, str]]:
    turn_id, user_id = (item.trace_id, item.user_id) if isinstance(item, Part) else (item.turn_id, None)
    ids = [("turn", turn_id), ("session", item.session_id), ("user", user_id), *(("value", v) for v in item.lookups)]
    return ((project, kind, id_) for kind, id_ in ids if id_ for project in (item.project, EVERY_PROJECT))
