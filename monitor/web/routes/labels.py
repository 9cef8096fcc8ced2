"""Routes for people's labels, and for how well judges agree with them."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from monitor.core.errors import InputError
from monitor.core.json_values import parse_json
from monitor.review.calibration import calibration, current_series
from monitor.review.labels import LabelRecord, list_labels, person_to_undo, read_label, save_labels, undo_label
from monitor.web.access.rules import needs
from monitor.web.bodies import Body
from monitor.web.dependencies import TheActor, TheMonitor, TheScope
from monitor.web.openapi import json_body
from monitor.web.replies.base import Listing
from monitor.web.replies.labels import Calibration, LabelsReceived, StoredLabel

router = APIRouter(prefix="/api/v1", tags=["labels"])


@router.post("/labels", openapi_extra=json_body(LabelRecord, many=True))
@needs("reviewer")
def receive_labels(monitor: TheMonitor, actor: TheActor, body: Body) -> LabelsReceived:
    """Takes one label or an array, all or none. It replaces the same person's earlier one for its turn and judge."""
    given, records = parse_json(body), []

    def refusal(position: int, cause: object) -> InputError:
        return InputError(f"record {position + 1}: {cause}" if isinstance(given, list) else str(cause))

    for position, record in enumerate(given if isinstance(given, list) else [given]):
        try:
            records.append(read_label(record))
        except InputError as error:
            raise refusal(position, error) from None
    saved = save_labels(monitor, actor, records, all_or_none=True)
    if saved.refused:
        raise refusal(*min(saved.refused.items()))
    return LabelsReceived(accepted=len(records), changed=saved.changed)


@router.get("/labels")
@needs("viewer")
def read_labels(
    monitor: TheMonitor,
    scope: TheScope,
    judge: Annotated[str | None, Query(description="Only the labels for this judge.")] = None,
) -> Listing[StoredLabel]:
    """Lists every person's labels, oldest turn first."""
    with monitor.store.read() as db:
        return Listing[StoredLabel].of(list_labels(db, scope, judge))


@router.delete("/labels", status_code=204)
@needs("reviewer")
def take_label_back(
    monitor: TheMonitor,
    actor: TheActor,
    turn_id: str,
    judge: Annotated[str | None, Query(description="The label's judge, unless it is an overall one.")] = None,
    project: str | None = None,
    by: Annotated[str | None, Query(description="Whose label to take back.")] = None,
) -> None:
    """Takes a label back, and restores the one that it replaced.

    A logged-in person takes back their own. A token takes back the label of `by`, or else the turn's latest.
    """
    if not undo_label(monitor, actor, turn_id, judge, project, person=person_to_undo(monitor, actor, by)):
        raise HTTPException(404, "that turn has no such label")


@router.get("/calibration/{judge}")
@needs("viewer")
def read_calibration(monitor: TheMonitor, scope: TheScope, judge: str) -> Calibration:
    """Compares a judge with people's labels, and people with each other. It uses stored verdicts and calls no model."""
    series = current_series(monitor, scope.projects, judge)
    with monitor.store.read() as db:
        return Calibration.model_validate(calibration(db, series, scope, monitor.now()))
