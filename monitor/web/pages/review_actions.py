"""Handles the buttons on Review and on a turn's page: label, take back, skip and settle."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter
from pydantic import BaseModel, Field

from monitor.review.answers import offer_again, save_answer, skip
from monitor.review.labels import read_label, reviewer_key, undo_label
from monitor.review.picks import Pick
from monitor.store import turns
from monitor.store.labels import OVERALL
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor

commands = APIRouter()


class Labelling(BaseModel):
    """The form behind a label's buttons."""

    turn_id: str
    project: str
    judge: str | None = None
    category: str | None = None
    note: str | None = None
    settles: bool = False
    overrules: int | None = None
    """The time of the settlement that the page showed, if it showed one."""
    is_edit: bool = False
    """The form showed the person's earlier note and category, so a blank one was cleared on purpose."""
    ticket: str | None = None
    """The queue's pick."""
    other: str | None = None
    """Another turn of the session, to label in place of the pick."""
    query: str = ""
    """Of the review page, to go on from."""


class LabellingReply(BaseModel):
    """What the page does next."""

    message: str
    next: str | None = None
    is_text_saved: bool = False
    """The form's note and category went into a label, so they must not go into another."""
    taken_back: dict[str, str | int] | None = None
    """The turn, note and category of the label that Undo removed, to fill the form with."""


@commands.post("/label/{label}")
@needs("reviewer")
def label_turn(
    monitor: TheMonitor, actor: TheActor, label: Literal["pass", "fail", "undo", "skip"], given: Labelling
) -> LabellingReply:
    """Label a turn, take the reader's own label back, or skip the queue's turn."""
    pick, turn_id = Pick.of(given.ticket, monitor.key) if given.ticket else None, given.other or given.turn_id
    with monitor.store.read() as db:
        pks = [head.pk for head in turns.find(db, [turn_id], actor.projects.narrowed_to(given.project))]
    own_pick = pick if pick and pks == [pick.turn] and pick.judge == (given.judge or OVERALL) else None
    person, place = reviewer_key(monitor, actor), {"pick": given.ticket}
    if label == "skip":
        if own_pick:
            skip(monitor, person, own_pick)
        reply, place = LabellingReply(message="Skipped."), {}
    elif label == "undo":
        undone = undo_label(monitor, actor, turn_id, given.judge, given.project, person=person, settles=given.settles)
        reply = LabellingReply(message="Your label is taken back." if undone else "You had no label to take back.")
        if undone:
            reply.taken_back = {"turn": undone.turn, "note": undone.note or "", "category": undone.category or ""}
    else:
        record = read_label(given.model_dump() | {"turn_id": turn_id, "label": label})
        is_edit = given.is_edit and not given.other
        save_answer(monitor, actor, record, own_pick, is_edit=is_edit, overrules=given.overrules)
        reply = LabellingReply(message=f"{'Settled as' if given.settles else 'Labelled'} {label}.", is_text_saved=True)
        place = {"last": given.ticket} if own_pick else place
    if pick:
        reply.next = f"/review?{'&'.join(filter(None, [given.query, urlencode(place)]))}"
    return reply


class SkippedTurns(BaseModel):
    """The form that asks for skipped turns again."""

    judge: str = OVERALL
    turns: Annotated[str, Field(pattern=r"^\d{1,18}( \d{1,18})*$", max_length=100_000)]
    """Their pks, with spaces between."""


@commands.post("/review/unskip")
@needs("reviewer")
def unskip(monitor: TheMonitor, actor: TheActor, given: SkippedTurns) -> LabellingReply:
    """Put the turns that the reader skipped back in their own queue."""
    offer_again(monitor, reviewer_key(monitor, actor), given.judge, [int(pk) for pk in given.turns.split()])
    return LabellingReply(message="The skipped turns are back in your queue.")
