"""The list of turns, one turn beside it, and a session as one chat."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.core.projects import Projects
from monitor.review.labels import reviewer_key
from monitor.runtime.context import Monitor
from monitor.store import Connection, failure_modes, harvest, labels, traces, turn_lists, turns
from monitor.store.turns import TurnSummary
from monitor.turns.assembly.timeline import timeline
from monitor.turns.query import CURSOR, cursor_of, position_of, stored_forms
from monitor.turns.records import turn_records
from monitor.turns.search import conceal_contact
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheProjects
from monitor.web.id_paths import SESSION_ID, TURN_ID
from monitor.web.pages import status
from monitor.web.pages.turn_list import list_context
from monitor.web.pages.view import TheView, page_router
from monitor.web.turn_filters import TheTurnQuery

router = page_router()
SESSION_PAGE_SIZE, TURNS_BEFORE_THE_LINKED_ONE = 100, 20
MAX_FORM_FIELDS = 200
Cursor = Annotated[str | None, Query(pattern=CURSOR)]


@router.get("/turns")
@needs("viewer")
def turn_list(view: TheView, query: TheTurnQuery, cursor: Cursor = None, as_of: Cursor = None) -> Response:
    if not view.stream:
        return status.welcome(view)
    given = view.request.query_params.multi_items()
    if (concealed := _without_contacts(view.monitor, view.projects, given)) != [pair for pair in given if pair[1]]:
        return RedirectResponse(f"/turns?{urlencode(concealed)}")
    with view.monitor.store.read() as db:
        named = turns.find(db, query.values().get("search", []), view.projects.narrowed_to(view.scope.project))
    if named and any(map(str.isdigit, named[0].id)) and not named[0].id.isdigit():
        return RedirectResponse(view.link("turns", named[0].id))
    return view.render("turns", **list_context(view, query, cursor, as_of))


@router.post("/turns")
@needs("viewer")
async def submit_filters(request: Request, monitor: TheMonitor, projects: TheProjects) -> Response:
    """Take the filters in the body, so that an e-mail address or a phone number is never part of a URL."""
    form = await request.form(max_files=0, max_fields=MAX_FORM_FIELDS)
    given = [(name, str(value)) for name, value in form.multi_items() if name != "contact"]
    if not form.get("search"):
        given.append(("search", str(form.get("contact", ""))))
    concealed = await run_in_threadpool(_without_contacts, monitor, projects, given)
    return RedirectResponse(f"/turns?{urlencode(concealed)}", 303)


def _without_contacts(monitor: Monitor, projects: Projects, given: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the filters that are not empty, with keyed hashes in place of e-mail addresses and phone numbers."""

    def concealed(name: str, value: str) -> str:
        if name == "search":
            return conceal_contact(monitor, projects, storable(value).strip())
        return (
            monitor.scrubber.pseudonym(storable(value).strip())
            if name in ("user", "session") and "@" in value
            else value
        )

    return [(name, concealed(name, value)) for name, value in given if value.strip()]


@router.get(f"/turns/{TURN_ID}")
@needs("viewer")
def one_turn(view: TheView, turn_id: str, query: TheTurnQuery, cursor: Cursor = None, as_of: Cursor = None) -> Response:
    with view.monitor.store.read() as db:
        head = find_turn(db, turn_id, view.projects.narrowed_to(view.query.get("project")))
        (turn,), loaded = turn_records(db, [head]), traces.load(db, [head.pk])
        given = labels.of_turns(db, [head.pk])[head.pk]
        decision, modes = harvest.review_of(db, head.pk), failure_modes.of_turns(db, [head.pk])[head.pk]
    view.move_to(turn["project"], turn["environment"])
    return view.render(
        "turns",
        **list_context(view, query, cursor, as_of),
        turn=turn,
        head=head,
        labels=given,
        person=reviewer_key(view.monitor, view.caller.actor()),
        modes=modes,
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


@router.get(f"/sessions/{SESSION_ID}")
@needs("viewer")
def one_session(view: TheView, session_id: str, cursor: Cursor = None, turn: str | None = None) -> Response:
    wanted = turn_lists.TurnFilter(
        view.projects,
        project=view.query.get("project") or view.scope.project,
        session_ids=stored_forms(view.monitor, session_id),
    )
    with view.monitor.store.read() as db:
        if turn and not cursor:
            cursor = _cursor_before(db, wanted, turn)
        heads = (
            turn_lists.page(db, wanted, after=position_of(cursor), limit=SESSION_PAGE_SIZE + 1) if session_id else []
        )
        listed = turn_records(db, sorted(heads[:SESSION_PAGE_SIZE], key=turns.in_order))
    if not listed:
        raise HTTPException(404, "No turn belongs to that session.")
    view.move_to(listed[0]["project"], listed[0]["environment"])
    later = cursor_of(heads[SESSION_PAGE_SIZE - 1]) if len(heads) > SESSION_PAGE_SIZE else None
    return view.render("session", listed=listed, later=later, cursor=cursor, linked=turn)


def _cursor_before(db: Connection, session: turn_lists.TurnFilter, turn_id: str) -> str | None:
    """Return the cursor of a page that holds the turn, or None if the session's first page does."""
    for linked in turns.find(db, [storable(turn_id)], session.projects.narrowed_to(session.project)):
        position = (linked.time, linked.pk)
        earlier = turn_lists.page(db, session, after=position, limit=SESSION_PAGE_SIZE, newest_first=True)
        if len(earlier) == SESSION_PAGE_SIZE:
            return cursor_of(earlier[TURNS_BEFORE_THE_LINKED_ONE])
    return None
