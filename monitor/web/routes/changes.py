"""Changes that traces do not show, such as a new search index."""

from typing import Annotated, Any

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

router = APIRouter(prefix="/api/v1")
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class ChangeRecord(Value):
    name: Name
    time: Time | None = None
    project: Name | None = None
    environment: Name | None = None


@router.post("/changes", tags=["ingest"])
def receive_change(monitor: TheMonitor, project: CredentialProject, body: Body) -> dict[str, Any]:
    """Takes `{name, time?, project?, environment?}`. With no project or environment, it applies to all."""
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
    return change.record


@router.get("/changes")
@needs("viewer")
def list_changes(monitor: TheMonitor, scope: TheScope) -> dict[str, Any]:
    with monitor.store.read() as db:
        found = changes.between(db, scope)
    return {"items": [change.record for change in found], "next": None}
