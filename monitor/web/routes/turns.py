"""The routes that list turns, and that return one turn or its spans."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from monitor.core.errors import InputError
from monitor.store import traces, turn_lists, turns
from monitor.store.turns import TurnSummary
from monitor.turns.assembly.provenance import Location
from monitor.turns.assembly.timeline import TimedSpan, timeline
from monitor.turns.query import CURSOR, cursor_of, filter_of, position_of
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheProjects, TheScope
from monitor.web.id_paths import TURN_ID
from monitor.web.replies.base import Listing
from monitor.web.replies.turns import TurnRecord
from monitor.web.turn_filters import TheTurnQuery

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/turns")
@needs("viewer")
def list_turns(
    monitor: TheMonitor,
    scope: TheScope,
    query: TheTurnQuery,
    cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Listing[TurnRecord]:
    """The turns that meet every filter, oldest first. Pass `next` as `cursor` until it is null."""
    wanted = filter_of(monitor, scope, query)
    with monitor.store.read() as db:
        heads = turn_lists.page(db, wanted, after=position_of(cursor), limit=limit + 1)
        following = cursor_of(heads[limit - 1]) if len(heads) > limit else None
        return Listing[TurnRecord].of(turn_records(db, heads[:limit]), following)


class TurnSpans(BaseModel, use_attribute_docstrings=True):
    """A turn's spans, depth first, as they were stored after scrubbing."""

    items: list[TimedSpan]
    next: str | None
    found: dict[str, Location]
    """Where the turn's `input` and `output` are found."""
    advice: list[str]
    """How to read a question or answer that is still a structure."""
    expired: bool
    """The turn's text has expired, and its spans with it."""


@router.get(f"/turns/{TURN_ID}/spans", response_model=TurnSpans)
@needs("viewer")
def read_spans(
    monitor: TheMonitor,
    projects: TheProjects,
    turn_id: str,
    project: str | None = None,
    cursor: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 500,
) -> TurnSpans | JSONResponse:
    """A turn's scrubbed spans with their attributes and events, and where its input and output were found."""
    with monitor.store.read() as db:
        if heads := turns.find(db, [f"{turn_id}/spans"], projects.narrowed_to(project)):  # An id may end like this.
            return JSONResponse(turn_records(db, [_only(heads)])[0])
        head = _only(turns.find(db, [turn_id], projects.narrowed_to(project)))
        loaded = traces.load(db, [head.pk])
    read, end = timeline(loaded[0].parts if loaded else [], monitor.config), cursor + limit
    following = str(end) if len(read.spans) > end else None
    return TurnSpans(
        items=read.spans[cursor:end], next=following, found=read.found, advice=read.advice, expired=head.expired
    )


@router.get(f"/turns/{TURN_ID}")
@needs("viewer")
def read_turn(monitor: TheMonitor, projects: TheProjects, turn_id: str, project: str | None = None) -> TurnRecord:
    """One turn, with its verdicts, signals and feedback."""
    with monitor.store.read() as db:
        (record,) = turn_records(db, [_only(turns.find(db, [turn_id], projects.narrowed_to(project)))])
    return TurnRecord.model_validate(record)


def _only(heads: list[TurnSummary]) -> TurnSummary:
    if not heads:
        raise HTTPException(404, "no such turn")
    if len(heads) > 1:
        raise InputError("several projects have a turn with this id; add ?project=")
    return heads[0]
