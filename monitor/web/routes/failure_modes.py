"""The routes that list failure modes, and that record people's decisions about them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from judges.turn import Time
from monitor.core.actor import Actor
from monitor.core.clock import micros
from monitor.failures import decisions
from monitor.failures.records import FailureModeRecord, Ungrouped, find_mode, list_modes
from monitor.runtime.context import Monitor
from monitor.store.failure_modes import State
from monitor.store.scope import Scope
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheScope

router = APIRouter(prefix="/api/v1/failure-modes", tags=["failure modes"])


class FailureModePage(BaseModel):
    """Some failure modes, with the count of the failures that are in none."""

    items: list[FailureModeRecord]
    next: str | None
    ungrouped: Ungrouped


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class ModeRenaming(_Request):
    """A new title, description or both. With `replaces`, it is refused if another person changed that title first."""

    title: str | None = None
    description: str | None = None
    replaces: str | None = None


class ModeFix(_Request):
    """When the fix went out. Left out, it is now."""

    time: Time | None = None


class ModeMerge(_Request):
    """The id of the mode that takes the turns."""

    into: str


class _ChosenTurns(_Request):
    turns: Annotated[list[str], Field(min_length=1, max_length=1000)]


class ModeSplit(_ChosenTurns):
    """The ids of the turns to move, and the title of the new mode."""

    title: str


class ModeReassignment(_ChosenTurns):
    """The ids of the turns to move, and the id of their mode. Null makes them one-offs."""

    to: str | None


@contextmanager
def _as_http_errors() -> Iterator[None]:
    """Answer 404 for an unknown mode, and 409 for an edit that another person's came before."""
    try:
        yield
    except (decisions.UnknownModeError, decisions.EditConflictError) as error:
        raise HTTPException(404 if isinstance(error, decisions.UnknownModeError) else 409, str(error)) from None


def _record(monitor: Monitor, scope: Scope, mode_id: str) -> FailureModeRecord:
    with monitor.store.read() as db:
        record = find_mode(db, monitor.key, scope, mode_id)
    if not record:
        raise HTTPException(404, str(decisions.UnknownModeError()))
    return record


def _changed(monitor: Monitor, actor: Actor, mode_id: str) -> FailureModeRecord:
    return _record(monitor, Scope(actor.projects), mode_id)


@router.get("", summary="The failure modes of a period, the largest first")
@needs("viewer")
def read_failure_modes(
    monitor: TheMonitor,
    scope: TheScope,
    state: Annotated[list[State] | None, Query()] = None,
    cursor: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> FailureModePage:
    """List the failure modes, the largest first. Without `since`, the period is the 90 days up to the latest turn."""
    with monitor.store.read() as db:
        found = list_modes(db, monitor.key, scope, states=state or (), offset=cursor, limit=limit)
    following = str(cursor + limit) if cursor + limit < found.total else None
    return FailureModePage(items=found.items, next=following, ungrouped=found.ungrouped)


@router.get("/{mode_id}", summary="One failure mode")
@needs("viewer")
def read_failure_mode(monitor: TheMonitor, scope: TheScope, mode_id: str) -> FailureModeRecord:
    """Get one failure mode. The id of a mode that was merged gives the mode that it was merged into."""
    return _record(monitor, scope, mode_id)


@router.post("/{mode_id}/rename", summary="Change its title or description")
@needs("reviewer")
def rename_failure_mode(monitor: TheMonitor, actor: TheActor, mode_id: str, body: ModeRenaming) -> FailureModeRecord:
    with _as_http_errors():
        decisions.rename(monitor, actor, mode_id, body.title, body.description, body.replaces)
    return _changed(monitor, actor, mode_id)


@router.post("/{mode_id}/fix-shipped", summary="Say that a fix went out, so that later turns count as its proof")
@needs("reviewer")
def record_fix(monitor: TheMonitor, actor: TheActor, mode_id: str, body: ModeFix | None = None) -> FailureModeRecord:
    with _as_http_errors():
        decisions.set_fix_shipped(monitor, actor, mode_id, micros(body.time) if body and body.time else monitor.now())
    return _changed(monitor, actor, mode_id)


@router.post("/{mode_id}/merge", summary="Move all its turns, past and future, to another mode")
@needs("reviewer")
def merge_failure_mode(monitor: TheMonitor, actor: TheActor, mode_id: str, body: ModeMerge) -> FailureModeRecord:
    with _as_http_errors():
        decisions.merge(monitor, actor, mode_id, body.into)
    return _changed(monitor, actor, mode_id)


@router.post("/{mode_id}/split", summary="Move some of its turns to a new mode, and return that")
@needs("reviewer")
def split_failure_mode(monitor: TheMonitor, actor: TheActor, mode_id: str, body: ModeSplit) -> FailureModeRecord:
    with _as_http_errors():
        return _changed(monitor, actor, decisions.split(monitor, actor, mode_id, body.turns, body.title))


@router.post("/{mode_id}/reassign", summary="Move some of its turns to another mode, or to none")
@needs("reviewer")
def reassign_turns(monitor: TheMonitor, actor: TheActor, mode_id: str, body: ModeReassignment) -> FailureModeRecord:
    with _as_http_errors():
        decisions.reassign(monitor, actor, mode_id, body.turns, body.to)
    return _changed(monitor, actor, mode_id)


@router.post("/{mode_id}/{decision}", summary="Ignore it, so that it raises no alert, or reopen it")
@needs("reviewer")
def ignore_failure_mode(
    monitor: TheMonitor, actor: TheActor, mode_id: str, decision: Literal["ignore", "reopen"]
) -> FailureModeRecord:
    with _as_http_errors():
        decisions.set_ignored(monitor, actor, mode_id, ignored=decision == "ignore")
    return _changed(monitor, actor, mode_id)
