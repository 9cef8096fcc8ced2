"""Turns, read back."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from monitor.errors import InputError
from monitor.report.turns import turn_records
from monitor.store import listing, turns
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/turns")
def list_turns(
    monitor: TheMonitor,
    scope: TheScope,
    judge: str | None = None,
    verdict: str | None = None,
    signal: str | None = None,
    cursor: Annotated[str | None, Query(pattern=r"^-?\d{1,18}_\d{1,18}$")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> dict[str, Any]:
    """Oldest first. Pass `next` as `cursor` until it is null."""
    wanted = listing.TurnFilter(**asdict(scope), judge=judge, verdict=verdict, signal=signal)
    time, _, pk = (cursor or "").partition("_")
    with monitor.store.read() as db:
        heads = listing.page(db, wanted, after=(int(time), int(pk)) if cursor else None, limit=limit + 1)
        following = f"{heads[limit - 1].time}_{heads[limit - 1].pk}" if len(heads) > limit else None
        return {"items": turn_records(db, heads[:limit]), "next": following}


@router.get("/turns/{turn_id:path}")
def read_turn(monitor: TheMonitor, turn_id: str, project: str | None = None) -> dict[str, Any]:
    with monitor.store.read() as db:
        heads = turns.find(db, [turn_id], project)
        if not heads:
            raise HTTPException(404, "no such turn")
        if len(heads) > 1:
            raise InputError("several projects have a turn with this id; add ?project=")
        return turn_records(db, heads)[0]
