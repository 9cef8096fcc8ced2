"""Turns, read back."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from monitor.core.errors import InputError
from monitor.store import turn_lists, turns
from monitor.turns.query import CURSOR, cursor_of, filter_of, position_of
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheProjects, TheScope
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
) -> dict[str, Any]:
    """The turns that meet every filter, oldest first. Pass `next` as `cursor` until it is null."""
    wanted = filter_of(monitor, scope, query)
    with monitor.store.read() as db:
        heads = turn_lists.page(db, wanted, after=position_of(cursor), limit=limit + 1)
        following = cursor_of(heads[limit - 1]) if len(heads) > limit else None
        return {"items": turn_records(db, heads[:limit]), "next": following}


@router.get("/turns/{turn_id:path}")
@needs("viewer")
def read_turn(monitor: TheMonitor, projects: TheProjects, turn_id: str, project: str | None = None) -> dict[str, Any]:
    """One turn, with its verdicts, signals and feedback."""
    with monitor.store.read() as db:
        heads = turns.find(db, [turn_id], projects.narrowed_to(project))
        if not heads:
            raise HTTPException(404, "no such turn")
        if len(heads) > 1:
            raise InputError("several projects have a turn with this id; add ?project=")
        return turn_records(db, heads)[0]
