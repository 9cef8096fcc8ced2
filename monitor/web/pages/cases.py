"""The Cases page, where people accept, edit and reject golden cases."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from monitor.core.errors import InputError
from monitor.core.json_values import parse_json
from monitor.golden.harvest import review
from monitor.golden.harvest.decisions import StaleDecisionError, decide
from monitor.golden.harvest.guards import count_guards
from monitor.store.harvest import State
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor
from monitor.web.pages import status
from monitor.web.pages.judge_titles import JudgeTitles
from monitor.web.pages.view import TheView, page_router

router, commands = page_router(), APIRouter()
PAGE_SIZE, MOST_CASES = 20, 1000
DONE: dict[State, str] = {
    "accepted": "Added to the golden set. Download it from Cases.",
    "rejected": "Rejected. It will not be offered again.",
    "candidate": "It is a candidate again.",
}
TEXT_LISTS = ("must_include", "must_not_include", "must_avoid", "must_resolve")
CALL_LISTS = ("expected_tools", "forbidden_tools")


@router.get("/cases")
@needs("viewer")
def case_list(
    view: TheView,
    state: State = "candidate",
    category: str | None = None,
    failure_mode: str | None = None,
    limit: Annotated[int, Query(ge=1, le=MOST_CASES)] = PAGE_SIZE,
) -> Response:
    """Show the cases in one state, of all failures or of one failure mode or category."""
    if not view.stream:
        return status.welcome(view)
    found = review.scan_for_review(view.monitor, view.scope, failure_mode)
    cases = review.listed_cases(view.monitor, found, state, category or None, limit + 1)
    return view.render(
        "cases",
        guards=count_guards(view.monitor, view.scope),
        titles=JudgeTitles(view.monitor),
        mode=found.mode,
        category=category,
        state=state,
        counts=review.count_cases(found, category or None),
        cases=[row | {"typed": _as_typed(row["case"])} for row in cases[:limit]],
        more=min(MOST_CASES, limit + PAGE_SIZE) if limit < min(len(cases), MOST_CASES) else None,
        is_partial=found.is_partial,
        has_model="default" in view.monitor.config.models,
    )


def _as_typed(case: dict[str, Any]) -> dict[str, str]:
    """Return the text that the editor shows for each of a case's lists, and for its expected state."""

    def line(item: Any) -> str:
        return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)

    lists = {name: "\n".join(map(line, case.get(name, ()))) for name in (*TEXT_LISTS, *CALL_LISTS, "failed_calls")}
    return lists | {"expected_state": line(case.get("expected_state", ""))}


class CaseForm(BaseModel):
    """A card's form. A browser leaves out its empty fields, so `edited` says that they were cleared."""

    turn_id: str
    project: str
    version: str | None = None
    edited: bool = False
    is_save: bool = False
    """The Save button was pressed, which leaves the case in its state."""
    input: str = ""
    category: str | None = None
    expected: str | None = None
    must_include: str = ""
    must_not_include: str = ""
    must_avoid: str = ""
    must_resolve: str = ""
    expected_tools: str = ""
    forbidden_tools: str = ""
    expected_state: str = ""

    def edits(self) -> dict[str, Any]:
        """Return the editor's fields as a case has them. Raises InputError for JSON that cannot be read."""
        edits = self.model_dump(include={"input", "category", "expected"})
        for name in (*TEXT_LISTS, *CALL_LISTS):
            lines = [line.strip() for line in getattr(self, name).splitlines()]
            edits[name] = [_parsed(name, line) if name in CALL_LISTS and line[:1] == "{" else line for line in lines]
        state = self.expected_state.strip()
        return edits | {"expected_state": _parsed("expected_state", state) if state else None}


def _parsed(name: str, text: str) -> Any:
    try:
        return parse_json(text)
    except InputError as error:
        raise InputError(f"Not saved. {name.replace('_', ' ').capitalize()}: {error}") from None


@commands.post("/cases/{state}")
@needs("reviewer")
def decide_case(monitor: TheMonitor, actor: TheActor, state: State, given: CaseForm) -> Response:
    """Save a card's edits and decision together. A stale card gets 409, with the state that the case is in."""
    edits = given.edits() if given.edited else None
    try:
        decide(monitor, actor, given.turn_id, state, project=given.project, edits=edits, version=given.version)
    except StaleDecisionError as error:
        return JSONResponse({"detail": str(error), "state": error.current.state if error.current else "candidate"}, 409)
    return JSONResponse({"message": "Saved." if given.is_save else DONE[state]})
