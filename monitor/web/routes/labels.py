"""Routes for people's labels, and for how well judges agree with them."""

from typing import Any

from fastapi import APIRouter, HTTPException

from monitor.core.errors import InputError
from monitor.core.json_values import parse_json
from monitor.review.calibration import calibration, current_series
from monitor.review.labels import list_labels, person_to_undo, read_label, save_labels, undo_label
from monitor.web.access.rules import needs
from monitor.web.bodies import Body
from monitor.web.dependencies import TheActor, TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["labels"])


@router.post("/labels")
@needs("reviewer")
def receive_labels(monitor: TheMonitor, actor: TheActor, body: Body) -> dict[str, Any]:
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
    return {"accepted": len(records), "changed": saved.changed}


@router.get("/labels")
@needs("viewer")
def read_labels(monitor: TheMonitor, scope: TheScope, judge: str | None = None) -> dict[str, Any]:
    """Lists every person's labels, oldest turn first."""
    with monitor.store.read() as db:
        return {"items": list_labels(db, scope, judge), "next": None}


@router.delete("/labels", status_code=204)
@needs("reviewer")
def take_label_back(
    monitor: TheMonitor,
    actor: TheActor,
    turn_id: str,
    judge: str | None = None,
    project: str | None = None,
    by: str | None = None,
) -> None:
    """Takes a label back, and restores the one that it replaced.

    A logged-in person takes back their own. A token takes back the label of `by`, or else the turn's latest.
    """
    if not undo_label(monitor, actor, turn_id, judge, project, person=person_to_undo(monitor, actor, by)):
        raise HTTPException(404, "that turn has no such label")


@router.get("/calibration/{judge}")
@needs("viewer")
def read_calibration(monitor: TheMonitor, scope: TheScope, judge: str) -> dict[str, Any]:
    """Compares a judge with people's labels, and people with each other. It uses stored verdicts and calls no model."""
    series = current_series(monitor, scope.projects, judge)
    with monitor.store.read() as db:
        return calibration(db, series, scope, monitor.now())
