"""People label turns: from the queue, without seeing the judge's verdict, or wherever they find one."""

from collections import Counter
from typing import Any, Literal
from urllib.parse import urlencode

import orjson
from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel

from monitor.access.audited_reads import record_export
from monitor.core.errors import InputError
from monitor.failures.judge_draft import draft_judge
from monitor.review.labels import read_label, save_labels, undo_label
from monitor.review.queue import GOAL, Pick, next_pick
from monitor.store import Connection, labels, turns
from monitor.store.labels import OVERALL, Label
from monitor.store.turns import TurnSummary
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor
from monitor.web.pages import status
from monitor.web.pages.judges import current_series
from monitor.web.pages.view import TheView, View, page_router

router, commands = page_router(), APIRouter()
TURNS_AROUND = 10
MOST_CATEGORY_TURNS = 50


@router.get("/review")
@needs("viewer")
def review(
    view: TheView, judge: str = OVERALL, skipped: int = 0, pick: str | None = None, last: str | None = None
) -> Response:
    """`pick` holds the queue on one turn, and `last` is the one just labelled."""
    if not view.stream:
        return status.welcome(view)
    key, judges = view.monitor.key, {series.judge: series for series in current_series(view)}
    if judge != OVERALL and judge not in judges:
        raise HTTPException(404, "No judge has that name.")
    with view.monitor.store.read() as db:
        given = [label for _, label in _labels(db, view)]
        own = [label for label in given if label.judge == judge]
        at_random = sum(bool(label.random or label.probability) for label in own)
        seed = f"{view.stream.pk} {judge} {len(own)} {at_random} {skipped}"
        picked = Pick.of(pick, key) if pick else next_pick(db, view.stream.pk, view.scope, judges.get(judge), seed)
        head = _picked_turn(db, view, picked) if picked and picked.judge == judge else None
        around = _session_around(db, head) if head else []
        known = labels.of_turns(db, [other.pk for other in around])
        marked = {other.id: label.label for other in around for label in known[other.pk] if label.judge == judge}
        shown = {
            "listed": turn_records(db, around),
            "previous": _revealed(db, view, Pick.of(last, key)) if last else None,
        }
    return view.render(
        "review",
        **shown,
        judges=list(judges),
        judge=judge,
        series=judges.get(judge),
        head=head,
        marked=marked,
        ticket=picked and picked.ticket(key),
        last=last,
        skipped=skipped,
        progress={"labels": len(own), "random": at_random, "goal": GOAL},
        categories=Counter(label.category for label in given if label.category).most_common(),
    )


def _labels(db: Connection, view: View) -> list[tuple[TurnSummary, Label]]:
    found = labels.between(db, view.scope)
    return [(head, label) for head, label in found if view.stream and head.stream == view.stream.pk]


def _session_around(db: Connection, head: TurnSummary) -> list[TurnSummary]:
    if not head.session_id:
        return [head]
    around = turns.of_session(db, head.project, head.session_id, head.time, before=TURNS_AROUND, limit=TURNS_AROUND)
    return sorted({head, *around}, key=turns.in_order)


def _picked_turn(db: Connection, view: View, pick: Pick) -> TurnSummary | None:
    """A ticket is in the page's address, so it may have come from a colleague who sees other projects."""
    head = turns.summaries(db, [pick.turn]).get(pick.turn)
    return head if head and head.project in view.projects else None


def _revealed(db: Connection, view: View, pick: Pick) -> dict[str, Any] | None:
    """What was hidden about a turn, once it has its label."""
    label = next((label for label in labels.of_turns(db, [pick.turn])[pick.turn] if label.judge == pick.judge), None)
    if not label or not (head := _picked_turn(db, view, pick)):
        return None
    (turn,) = turn_records(db, [head])
    given = turn["verdicts"]
    verdicts = [v for v in given if (v["judge"] == pick.judge if pick.judge else v["status"] == "fail")]
    return {"turn": turn, "label": label, "verdicts": verdicts, "pool": pick.pool}


@router.get("/review/category")
@needs("viewer")
def category(view: TheView, name: str, download: bool = False) -> Response:
    """A category that people made, as a draft judge with its turns as the first labels."""
    with view.monitor.store.read() as db:
        given = [(head, label) for head, label in _labels(db, view) if label.category == name]
        listed = turn_records(db, list(dict.fromkeys(head for head, _ in given[::-1]))[:MOST_CATEGORY_TURNS])
    if not given:
        raise HTTPException(404, "No label in this period has that category.")
    judge, text = draft_judge(name)
    if download:
        record_export(view.monitor, view.caller.actor(), "labels", view.projects.narrowed_to(view.scope.project))
        records = (
            {"turn_id": h.id, "project": h.project, "judge": judge, "label": x.label, "note": x.note} for h, x in given
        )
        lines = b"".join(orjson.dumps(record) + b"\n" for record in records)
        return Response(
            lines,
            headers={"content-disposition": 'attachment; filename="labels.jsonl"'},
            media_type="application/jsonl",
        )
    notes = {head.id: label.note for head, label in given}
    return view.render("category", name=name, judge=judge, draft=text, listed=listed, notes=notes, count=len(given))


class Labelling(BaseModel):
    turn_id: str
    project: str
    judge: str | None = None
    category: str | None = None
    note: str | None = None
    ticket: str | None = None
    """The queue's pick."""
    other: str | None = None
    """Another turn of the session, to label in place of the pick."""
    query: str = ""
    """Of the review page, to go on from."""


@commands.post("/label/{label}")
@needs("reviewer")
def label_turn(
    monitor: TheMonitor,
    actor: TheActor,
    label: Literal["pass", "fail", "undo"],
    given: Labelling,
) -> dict[str, str]:
    pick, turn_id = Pick.of(given.ticket, monitor.key) if given.ticket else None, given.other or given.turn_id
    with monitor.store.read() as db:
        pks = [head.pk for head in turns.find(db, [turn_id], actor.projects.narrowed_to(given.project))]
    drawn = pick if pick and pks == [pick.turn] and pick.judge == (given.judge or OVERALL) else None
    if label == "undo":
        undone = undo_label(monitor, actor, turn_id, given.judge, given.project)
        answer = {"message": "The label is taken back." if undone else "There was no label to take back."}
    else:
        fields = given.model_dump() | {"turn_id": turn_id, "label": label}
        for reason in save_labels(
            monitor, actor, [read_label(fields, probability=drawn and drawn.probability)]
        ).refused.values():
            raise InputError(reason)
        answer = {"message": f"Labelled {label}."}
    if pick:
        place = {"last" if drawn and label != "undo" else "pick": given.ticket}
        answer["next"] = f"/review?{'&'.join(filter(None, [given.query, urlencode(place)]))}"
    return answer
