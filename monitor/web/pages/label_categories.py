"""The categories that people give to labels. Spellings that differ only in case or punctuation are one category."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import orjson
from fastapi import HTTPException, Response

from monitor.access.audited_reads import record_export
from monitor.failures.catalogue import comparable
from monitor.failures.judge_draft import draft_name
from monitor.store import Connection, failure_modes, labels
from monitor.store.failure_modes import WITHHELD_TITLE
from monitor.store.labels import Label
from monitor.store.turns import TurnSummary
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
MOST_CATEGORY_TURNS = 50
MOST_SUGGESTIONS = 100


def labels_on_show(db: Connection, view: View) -> list[tuple[TurnSummary, list[Label]]]:
    """Return the labels of the page's stream and period, in one list for each turn and judge."""
    found = labels.grouped_between(db, view.scope)
    return [(head, given) for head, given in found if view.stream and head.stream == view.stream.pk]


def count_categories(labelled: Sequence[tuple[TurnSummary, Sequence[Label]]]) -> list[tuple[str, int]]:
    """Return each category in its commonest spelling with its number of turns, the largest first."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    pks = defaultdict(set)
    for head, given in labelled:
        for name in (label.category for label in given if label.category):
            spellings[comparable(name)][name] += 1
            pks[comparable(name)].add(head.pk)
    return Counter({own.most_common(1)[0][0]: len(pks[key]) for key, own in spellings.items()}).most_common()


def suggest_categories(db: Connection, view: View, used: Sequence[tuple[str, int]]) -> list[str]:
    """Return the categories in use, then the titles of the project's failure modes, which a label can join."""
    modes = failure_modes.of_projects(db, view.projects.narrowed_to(view.scope.project)).values()
    names: dict[str, str] = {}
    for name in (*(name for name, _ in used), *(mode.title for mode in modes if mode.title != WITHHELD_TITLE)):
        names.setdefault(comparable(name), name)
    return list(names.values())[:MOST_SUGGESTIONS]


@router.get("/review/category")
@needs("viewer")
def category(view: TheView, name: str, download: bool = False) -> Response:
    """List a category's turns, or download them as labels for a judge that looks for it."""
    with view.monitor.store.read() as db:
        every = ((head, label) for head, own in labels_on_show(db, view) for label in own)
        given = [(head, x) for head, x in every if x.category and comparable(x.category) == comparable(name)]
        listed = turn_records(db, list(dict.fromkeys(head for head, _ in given[::-1]))[:MOST_CATEGORY_TURNS])
    if not given:
        raise HTTPException(404, "No label in this period has that category.")
    judge = draft_name(name)
    if download:
        record_export(view.monitor, view.caller.actor(), "labels", view.projects.narrowed_to(view.scope.project))
        records = (
            {"turn_id": head.id, "project": head.project, "judge": judge}
            | {"label": label.label, "note": label.note, "by": label.by, "settles": label.settles}
            for head, label in given
        )
        lines = b"".join(orjson.dumps(record) + b"\n" for record in records)
        return Response(
            lines,
            headers={"content-disposition": 'attachment; filename="labels.jsonl"'},
            media_type="application/jsonl",
        )
    notes = {head.id: label.note for head, label in given if label.note}
    return view.render("category", name=name, judge=judge, listed=listed, notes=notes, count=len(given))
