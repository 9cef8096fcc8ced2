"""Changes that traces do not show, such as a new search index."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import StringConstraints, ValidationError

from judges.turn import Time, Value
from monitor.core.clock import micros
from monitor.core.errors import InputError, explain
from monitor.core.json_values import parse_json
from monitor.ingest.stored_ids import stored_project
from monitor.store import changes
from monitor.web.access.rules import needs
from monitor.web.bodies import Body
from monitor.web.dependencies import CredentialProject, TheMonitor, TheScope
from monitor.web.openapi import json_body
from monitor.web.replies.base import Listing, Reply, Timestamp

router = APIRouter(prefix="/api/v1")
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class ChangeRecord(Value):
    """A change to record. Without a time, it happened now."""

    name: Name
    time: Time | None = None
    project: Name | None = None
    environment: Name | None = None


class StoredChange(Reply):
    """A recorded change. With a null project or environment, it applies to all."""

    name: str
    time: Timestamp
    project: str | None
    environment: str | None


@router.post("/changes", tags=["ingest"], openapi_extra=json_body(ChangeRecord))
def receive_change(monitor: TheMonitor, project: CredentialProject, body: Body) -> StoredChange:
    """Record a change that traces do not show. With no project or environment, it applies to all."""
    try:
        given = ChangeRecord.model_validate(parse_json(body))
    except ValidationError as error:
        raise InputError(explain(error)) from None
    scrubber, project = monitor.scrubber, project or given.project
    change = changes.Change(
        micros(given.time) if given.time else monitor.now(),
        scrubber.team_name(given.name),
        stored_project(monitor, project) if project else "",
        scrubber.team_name(given.environment or ""),
    )
    with monitor.store.write_intake() as db:
        changes.add(db, [change])
    return StoredChange.model_validate(change.record)


@router.get("/changes", tags=["read"])
@needs("viewer")
def list_changes(monitor: TheMonitor, scope: TheScope) -> Listing[StoredChange]:
    """The changes that were recorded in the period, oldest first."""
    with monitor.store.read() as db:
        found = changes.between(db, scope)
    return Listing[StoredChange].of(change.record for change in found)
