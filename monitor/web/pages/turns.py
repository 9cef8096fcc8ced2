"""The list of turns, one turn beside it, and a session as one chat."""

from typing import Annotated, Any

from fastapi import HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.signals import SIGNALS
from monitor.store import Connection, harvest, labels, traces, turn_lists, turns, verdicts
from monitor.store.turns import TurnSummary
from monitor.turns.assembly.timeline import timeline
from monitor.turns.query import CURSOR, VERDICTS, TurnQuery, cursor_of, filter_of, position_of, stored_forms
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.id_paths import SESSION_ID, TURN_ID
from monitor.web.pages import status
from monitor.web.pages.view import TheView, View, page_router
from monitor.web.turn_filters import TheTurnQuery

router = page_router()
PAGE_SIZE, SESSION_PAGE_SIZE = 50, 100
Cursor = Annotated[str | None, Query(pattern=CURSOR)]


@router.get("/turns")
@needs("viewer")
def turn_list(view: TheView, query: TheTurnQuery, cursor: Cursor = None) -> Response:
    if not view.stream:
        return status.welcome(view)
    with view.monitor.store.read() as db:
        named = turns.find(db, query.values().get("search", []), view.projects.narrowed_to(view.scope.project))
    if named and any(map(str.isdigit, named[0].id)) and not named[0].id.isdigit():
        return RedirectResponse(view.link("turns", named[0].id))
    return view.render("turns", **_listed(view, query, cursor))


@router.get(f"/turns/{TURN_ID}")
@needs("viewer")
def one_turn(view: TheView, turn_id: str, query: TheTurnQuery, cursor: Cursor = None) -> Response:
    with view.monitor.store.read() as db:
        head = find_turn(db, turn_id, view.projects.narrowed_to(view.query.get("project")))
        (turn,), loaded = turn_records(db, [head]), traces.load(db, [head.pk])
        given = labels.of_turns(db, [head.pk])[head.pk]
        decision = harvest.review_of(db, head.pk)
    view.move_to(turn["project"], turn["environment"])
    return view.render(
        "turns",
        **_listed(view, query, cursor),
        turn=turn,
        head=head,
        labels=given,
        is_golden=decision is not None and decision.state == "accepted",
        timeline=timeline(loaded[0].parts if loaded else [], view.monitor.config),
    )


def find_turn(db: Connection, turn_id: str, projects: Projects) -> TurnSummary:
    found = turns.find(db, [turn_id], projects)
    if not found:
        raise HTTPException(404, "No turn has that id. It may have been erased, or may not have settled yet.")
    if len(found) > 1:
        raise InputError("Several projects have a turn with this id. Add ?project= to the address.")
    return found[0]


def _listed(view: View, query: TurnQuery, cursor: str | None) -> dict[str, Any]:
    choices: dict[str, list[str]] = {}
    for segment in view.own_segments():
        if segment.last_time >= view.scope.since and segment.first_time < view.scope.until:
            choices.setdefault(segment.dimension, []).append(segment.value)
    shown: dict[str, Any] = {"filters": query.given(), "cursor": cursor, "listed": [], "segment_choices": choices}
    try:
        wanted = filter_of(view.monitor, view.scope, query)
    except InputError as error:
        wanted, shown["mistake"] = None, str(error)
    with view.monitor.store.read() as db:
        judges = sorted({series.judge for series in verdicts.all_series(db).values()})
        if wanted:
            heads = turn_lists.page(db, wanted, after=position_of(cursor), limit=PAGE_SIZE + 1, newest_first=True)
            shown["listed"] = turn_records(db, heads[:PAGE_SIZE])
            shown["older"] = cursor_of(heads[PAGE_SIZE - 1]) if len(heads) > PAGE_SIZE else None
    return shown | {"choices": {"judge": judges, "verdict": VERDICTS, "signal": SIGNALS}}


@router.get(f"/sessions/{SESSION_ID}")
@needs("viewer")
def one_session(view: TheView, session_id: str, cursor: Cursor = None) -> Response:
    wanted = turn_lists.TurnFilter(
        view.projects,
        project=view.query.get("project") or view.scope.project,
        session_ids=stored_forms(view.monitor, session_id),
    )
    with view.monitor.store.read() as db:
        heads = (
            turn_lists.page(db, wanted, after=position_of(cursor), limit=SESSION_PAGE_SIZE + 1) if session_id else []
        )
        listed = turn_records(db, sorted(heads[:SESSION_PAGE_SIZE], key=turns.in_order))
    if not listed:
        raise HTTPException(404, "No turn belongs to that session.")
    view.move_to(listed[0]["project"], listed[0]["environment"])
    later = cursor_of(heads[SESSION_PAGE_SIZE - 1]) if len(heads) > SESSION_PAGE_SIZE else None
    return view.render("session", listed=listed, later=later, cursor=cursor)
