"""Keeps a resend or a pull from bringing an erased person back."""

from collections.abc import Iterator
from functools import cache

from monitor.core.clock import FOREVER
from monitor.core.part import Batch, Part, Score
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import Connection, erasure, people, queues, work

EVERY_PROJECT = ""


def tombstone(key: bytes, project: str, kind: str, id_: str) -> str:
    """Return the keyed hash that stands for an erased `turn`, `session`, `user` or `value`, by its stored id."""
    return keyed_hash(key, "tombstone", f"{project}\0{kind}\0{id_}")


def drop_erased(monitor: Monitor, db: Connection, sent: Batch, scrubbed: Batch) -> Batch:
    """Return `scrubbed` without the traces and feedback of erased people, unless they are dated after the erasure.

    `sent` is the same batch before scrubbing: a tombstone may be for either stored form of an id.
    """
    if not people.has_tombstones(db):
        return scrubbed

    @cache
    def hashes(project: str, kind: str, id_: str) -> list[str]:
        forms = (id_,) if kind == "value" else monitor.scrubber.stored_forms(id_)
        projects = (project,) if kind == "turn" else (project, EVERY_PROJECT)
        return [tombstone(monitor.key, place, kind, form) for place in projects for form in forms]

    items: list[Part | Score] = [*scrubbed.parts, *scrubbed.scores]
    originals: list[Part | Score] = [*sent.parts, *sent.scores]
    marks = [
        [mark for kind, id_ in _ids(original, item.lookups) for mark in hashes(item.project, kind, id_)]
        for original, item in zip(originals, items, strict=True)
    ]
    until = people.find_tombstones(db, {mark for own in marks for mark in own})
    erased = [
        any(_time(item) <= until[mark] for mark in own if mark in until) for item, own in zip(items, marks, strict=True)
    ]
    # One span may name the person for its whole trace, whose other spans may come later, or be stored already.
    traces = {(part.project, part.trace_id) for part, gone in zip(scrubbed.parts, erased, strict=False) if gone}
    if traces:
        people.add_tombstones(db, {tombstone(monitor.key, project, "turn", id_) for project, id_ in traces}, FOREVER)
        stored = erasure.traces_with_ids(db, {(project, "turn", id_) for project, id_ in traces})
        work.add(db, queues.ERASE, [(pk,) for pk in stored], monitor.now())
    scores = zip(scrubbed.scores, erased[len(scrubbed.parts) :], strict=True)
    return Batch(
        [part for part in scrubbed.parts if (part.project, part.trace_id) not in traces],
        [score for score, gone in scores if not gone and (score.project, score.turn_id) not in traces],
        scrubbed.refused,
    )


def _time(item: Part | Score) -> int:
    return (item.start if isinstance(item, Part) else item.time) or -FOREVER


def _ids(item: Part | Score, lookups: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    turn_id, user_id = (item.trace_id, item.user_id) if isinstance(item, Part) else (item.turn_id, None)
    ids = [("turn", turn_id), ("session", item.session_id), ("user", user_id), *(("value", v) for v in lookups)]
    return ((kind, id_) for kind, id_ in ids if id_)
