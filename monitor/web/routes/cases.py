"""Failures and the cases made of them."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict

from exporters.case import Case
from monitor.golden.harvest import review
from monitor.golden.harvest.decisions import StaleDecisionError, decide
from monitor.golden.harvest.selection import HarvestRequest, HarvestSelection, choose
from monitor.store.harvest import State
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheScope
from monitor.web.openapi import reply_of, schema_of
from monitor.web.replies.cases import Category, ReviewedCase, ScannedListing

router = APIRouter(prefix="/api/v1", tags=["cases"])


class Decision(BaseModel):
    """What a person decides about the case of a turn."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)

    turn_id: str
    project: str | None = None
    state: State = "accepted"
    edits: dict[str, Any] | None = None
    """The fields of the case to replace."""
    version: str | None = None
    """The `version` that was listed."""


@router.get("/categories")
@needs("viewer")
def list_categories(monitor: TheMonitor, scope: TheScope) -> ScannedListing[Category]:
    """The kinds of failure, largest first. `partial` says that only the latest failures were read."""
    found = review.scan_for_review(monitor, scope)
    return ScannedListing[Category].of(review.categories(found, scope, monitor.now()), partial=found.is_partial)


@router.get("/cases")
@needs("viewer")
def list_cases(
    monitor: TheMonitor,
    scope: TheScope,
    state: State = "candidate",
    category: str | None = None,
    failure_mode: str | None = None,
    cursor: Annotated[int, Query(ge=0, le=100_000)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> ScannedListing[ReviewedCase]:
    """List candidates best first, or decided cases latest first. `partial` says that older failures went unread."""
    found, end = review.scan_for_review(monitor, scope, failure_mode), cursor + limit
    cases = review.listed_cases(monitor, found, state, category, end + 1)
    following = str(end) if len(cases) > end else None
    return ScannedListing[ReviewedCase].of(cases[cursor:end], following, partial=found.is_partial)


@router.post("/cases")
@needs("reviewer")
def decide_case(monitor: TheMonitor, actor: TheActor, given: Decision) -> ReviewedCase:
    """Accept, edit or reject the case of a turn. With the `version` that was listed, a changed case answers 409."""
    try:
        saved = decide(
            monitor, actor, given.turn_id, given.state, project=given.project, edits=given.edits, version=given.version
        )
    except StaleDecisionError as error:
        raise HTTPException(409, str(error)) from None
    return ReviewedCase.model_validate(review.case_record(Case.model_validate(saved.case), saved))


@router.get("/cases.jsonl", response_class=Response, responses=reply_of({"application/x-ndjson": schema_of(Case)}))
@needs("viewer")
def download_cases(monitor: TheMonitor, actor: TheActor, scope: TheScope) -> Response:
    """Download the accepted cases, as a golden file."""
    review.audit_export(monitor, actor, scope)
    headers = {"content-disposition": 'attachment; filename="golden.jsonl"'}
    return Response(review.accepted_lines(monitor, scope), media_type="application/x-ndjson", headers=headers)


@router.post("/harvest")
@needs("viewer")
def choose_cases(monitor: TheMonitor, actor: TheActor, scope: TheScope, wanted: HarvestRequest) -> HarvestSelection:
    """Choose cases for `harvest --server`. It changes no case, and is a POST only for the size of its question."""
    review.audit_export(monitor, actor, scope)
    return choose(monitor, scope, wanted)
