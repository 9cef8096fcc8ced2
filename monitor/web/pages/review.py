"""The Review page, where people label turns without seeing any verdict, and the page of their disagreements."""

from typing import Any

from fastapi import HTTPException, Response

from monitor.metrics.corrected_rates import FEWEST_LABELS
from monitor.review.agreement import agreement_between_people
from monitor.review.calibration import pairs_of
from monitor.review.labels import reviewer_key
from monitor.review.picks import Pick
from monitor.review.queue import GOAL, ReviewQueue
from monitor.store import Connection, labels, turns
from monitor.store.labels import OVERALL, Label
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.pages import status
from monitor.web.pages.judges import current_series
from monitor.web.pages.label_categories import count_categories, labels_on_show, suggest_categories
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
TURNS_AROUND = 10
MOST_DISAGREEMENTS = 30


@router.get("/review")
@needs("viewer")
def review(view: TheView, judge: str = OVERALL, pick: str | None = None, last: str | None = None) -> Response:
    """Show the reader's next turn to label. `pick` holds the page on one turn, and `last` is the one just labelled."""
    if not view.stream:
        return status.welcome(view)
    monitor, (judges, series) = view.monitor, _judges(view, judge)
    person = reviewer_key(monitor, view.caller.actor())
    with monitor.store.read() as db:
        all_labelled = labels_on_show(db, view)
    labelled = [(head, given) for head, given in all_labelled if given[0].judge == judge]
    queue = ReviewQueue(monitor, view.stream.pk, view.scope, series, person, labelled)
    picked = Pick.of(pick, monitor.key) if pick else queue.take() if view.may("reviewer") else None
    with monitor.store.read() as db:
        if not pick and not view.may("reviewer"):
            picked = queue.peek(db)
        head = _picked_turn(db, view, picked) if picked and picked.judge == judge else None
        around = _session_around(db, head) if head else []
        categories = count_categories(all_labelled)
        return view.render(
            "review",
            judges=judges,
            judge=judge,
            series=series,
            person=person,
            head=head,
            listed=turn_records(db, around),
            own=_own_labels(db, around, judge, person),
            ticket=picked and picked.ticket(monitor.key),
            last=last,
            previous=_revealed(db, view, Pick.of(last, monitor.key), person) if last else None,
            left=None if head else {"skipped": queue.skipped(db), "open": queue.open_with_others(db)},
            progress={
                "turns": len(labelled),
                "random": sum(any(label.is_random for label in given) for _, given in labelled),
                "own": sum(any(label.person == person for label in given) for _, given in labelled),
                "goal": GOAL,
            },
            fewest_labels=FEWEST_LABELS,
            people=agreement_between_people(given for _, given in labelled),
            disputed=sum(labels.is_disputed(given) for _, given in labelled),
            categories=categories,
            suggestions=suggest_categories(db, view, categories),
        )


@router.get("/review/disagreements")
@needs("viewer")
def disagreements(view: TheView, judge: str = OVERALL) -> Response:
    """List the turns on which people differ, those that wait to be settled first. It shows no verdict."""
    if not view.stream:
        return status.welcome(view)
    judges, series = _judges(view, judge)
    person = reviewer_key(view.monitor, view.caller.actor())
    with view.monitor.store.read() as db:
        if series:
            labelled = [(pair.head, list(pair.given)) for pair in pairs_of(db, series, view.scope)]
        else:
            labelled = [(head, given) for head, given in labels_on_show(db, view) if given[0].judge == OVERALL]
        differing = [(head, given) for head, given in labelled[::-1] if len({x.label for x in given}) > 1]
        shown = sorted(differing, key=lambda item: not labels.is_disputed(item[1]))[:MOST_DISAGREEMENTS]
        records = {turn["id"]: turn for turn in turn_records(db, [head for head, _ in shown])}
    return view.render(
        "review_disagreements",
        judges=judges,
        judge=judge,
        series=series,
        person=person,
        people=agreement_between_people(given for _, given in labelled),
        rows=[(head, records[head.id], given, labels.settlement_among(given)) for head, given in shown],
        more=len(differing) - len(shown),
    )


def _judges(view: View, name: str) -> tuple[list[Series], Series | None]:
    """Return the judges to choose from, and the chosen one, which is None for overall labels."""
    judges = current_series(view)
    chosen = next((series for series in judges if series.judge == name), None)
    if name != OVERALL and not chosen:
        raise HTTPException(404, "No judge has that name.")
    return judges, chosen


def _session_around(db: Connection, head: TurnSummary) -> list[TurnSummary]:
    if not head.session_id:
        return [head]
    around = turns.of_session(db, head.project, head.session_id, head.time, before=TURNS_AROUND, limit=TURNS_AROUND)
    return sorted({head, *around}, key=turns.in_order)


def _own_labels(db: Connection, heads: list[TurnSummary], judge: str, person: str) -> dict[str, Label]:
    """Return the reader's labels by turn id. Other people's stay hidden, so that a second opinion is independent."""
    given = labels.of_turns(db, [head.pk for head in heads])
    return {h.id: x for h in heads for x in given[h.pk] if (x.judge, x.person, x.settles) == (judge, person, False)}


def _picked_turn(db: Connection, view: View, pick: Pick) -> TurnSummary | None:
    """A ticket is in the page's address, so it may have come from a colleague who sees other projects."""
    head = turns.summaries(db, [pick.turn]).get(pick.turn)
    return head if head and head.project in view.projects else None


def _revealed(db: Connection, view: View, pick: Pick, person: str) -> dict[str, Any] | None:
    """Return what was hidden about a turn, if the reader has labelled it."""
    head = _picked_turn(db, view, pick)
    if not head or not (label := _own_labels(db, [head], pick.judge, person).get(head.id)):
        return None
    (turn,) = turn_records(db, [head])
    standing = (verdict for verdict in turn["verdicts"] if not verdict["superseded"])
    verdicts = [v for v in standing if (v["judge"] == pick.judge if pick.judge else v["status"] == "fail")]
    others = [x for x in labels.of_turns(db, [head.pk])[head.pk] if x.judge == pick.judge and x.person != person]
    return {"turn": turn, "label": label, "others": others, "verdicts": verdicts, "pool": pick.pool}
