"""The Cases page, where people accept, edit and reject golden cases."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from monitor.golden.harvest import review
from monitor.golden.harvest.guards import count_guards
from monitor.store.harvest import State
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor
from monitor.web.pages import status
from monitor.web.pages.view import TheView, page_router

router, commands = page_router(), APIRouter()
PAGE_SIZE, MOST_CASES = 20, 1000
DONE: dict[State, str] = {
    "accepted": "Added to the golden set. Download it from Cases.",
    "rejected": "Rejected. It will not be offered again.",
    "candidate": "It is a candidate again.",
}


@router.get("/cases")
@needs("viewer")
def case_list(
    view: TheView,
    state: State = "candidate",
    category: str | None = None,
    limit: Annotated[int, Query(ge=1, le=MOST_CASES)] = PAGE_SIZE,
) -> Response:
    if not view.stream:
        return status.welcome(view)
    found = review.look(view.monitor, view.scope)
    categories = review.categories(found, view.scope, view.now)
    cases = review.listed_cases(view.monitor, found, state, category or None, limit + 1)
    decided = [decision.state for decision, _ in found.reviews]
    counts = {name: decided.count(name) for name in DONE} | {"candidate": sum(row["candidates"] for row in categories)}
    return view.render(
        "cases",
        guards=count_guards(view.monitor, view.scope),
        categories=categories,
        category=category,
        state=state,
        counts=counts,
        cases=cases[:limit],
        more=min(MOST_CASES, limit + PAGE_SIZE) if limit < min(len(cases), MOST_CASES) else None,
        most_read=found.is_partial and review.MOST_FAILURES,
    )


class Deciding(BaseModel):
    """A form leaves out its empty fields, so `edited` says that they were cleared."""

    turn_id: str
    project: str
    edited: bool = False
    input: str = ""
    category: str | None = None
    expected: str | None = None
    must_include: str = ""
    must_not_include: str = ""

    def edits(self) -> dict[str, Any]:
        phrases = {"must_include": self.must_include, "must_not_include": self.must_not_include}
        lists = {name: [line.strip() for line in text.splitlines()] for name, text in phrases.items()}
        return self.model_dump(include={"input", "category", "expected"}) | lists


@commands.post("/cases/{state}")
@needs("reviewer")
def decide_case(request: Request, monitor: TheMonitor, state: State, given: Deciding) -> dict[str, str]:
    edits, by = given.edits() if given.edited else None, getattr(request.state, "user", None)
    review.decide(monitor, given.turn_id, state, project=given.project, edits=edits, by=by)
    return {"message": "Saved." if given.edited and state != "accepted" else DONE[state]}
