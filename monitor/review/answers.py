"""What a reviewer does in the dashboard: labelling a turn, and skipping one."""

from collections.abc import Collection
from dataclasses import replace

from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.review.labels import LabelRecord, prepare_labels, store_labels
from monitor.review.picks import Pick
from monitor.review.queue import SKIPPED_FOR, as_picked
from monitor.runtime.context import Monitor
from monitor.store import labels, review_queue
from monitor.store.labels import Label
from monitor.store.review_queue import Assignment


def save_answer(
    monitor: Monitor, actor: Actor, record: LabelRecord, pick: Pick | None, *, is_edit: bool, overrules: int | None
) -> None:
    """Store a label from a page. `pick` is the queue's, if this is its turn. Call it outside a transaction.

    Unless the form showed the person's earlier label (`is_edit`), that label's note and category are kept.
    A settlement is refused if another person's stands, unless the page showed that one: `overrules` is its time.
    """
    prepared, refused = prepare_labels(monitor, actor, [record])
    if refused:
        raise InputError(refused[0])
    (label,) = prepared
    with monitor.store.write() as db:
        given = [other for other in labels.of_turns(db, [label.turn])[label.turn] if other.judge == label.judge]
        standing = labels.settlement_among(given) if label.settles else None
        is_overruling = standing is not None and standing.person != label.person
        if standing and is_overruling and standing.time != overrules:
            raise InputError(
                f"{standing.by or 'Somebody'} has settled this turn as {standing.label} meanwhile, so yours is not "
                "saved. Reload to read theirs; you can then overrule it."
            )
        earlier = next((x for x in given if (x.person, x.settles) == (label.person, label.settles)), None)
        if earlier and not is_edit:
            label = _keeping_text(label, earlier)
        if pick:
            label = as_picked(label, pick, given)
            labels.count_as_random(db, label.judge, pick.passed_over, pick.among_judged)
        review_queue.release(db, label.turn, label.judge, label.person)
        store_labels(db, actor, [label], monitor.now(), even_if_same=is_overruling)


def _keeping_text(label: Label, earlier: Label) -> Label:
    note = "\n".join(dict.fromkeys(text for text in (earlier.note, label.note) if text))
    return replace(label, note=note or None, category=label.category or earlier.category)


def skip(monitor: Monitor, person: str, pick: Pick) -> None:
    """Keep a turn from this person for a while, and free it for others."""
    now = monitor.now()
    with monitor.store.write() as db:
        review_queue.assign(db, Assignment(pick.turn, pick.judge, person, None, now + SKIPPED_FOR), now)


def offer_again(monitor: Monitor, person: str, judge: str, pks: Collection[int]) -> None:
    """Put turns that this person skipped back in their queue."""
    with monitor.store.write() as db:
        for pk in pks:
            review_queue.release(db, pk, judge, person)
