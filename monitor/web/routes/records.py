"""Turns and feedback, posted as JSON."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from fastapi import APIRouter

from judges import Turn
from monitor.core.errors import InputError, TooLargeError
from monitor.core.json_values import parse_json
from monitor.core.part import Batch
from monitor.ingest.decoding.records import FeedbackRecord, read_feedback, read_turn
from monitor.ingest.intake import accept
from monitor.ingest.refusals import note_refusal
from monitor.ingest.size_limits import MAX_ITEMS, TOO_MANY_ITEMS
from monitor.runtime.context import Monitor
from monitor.web.bodies import Body
from monitor.web.dependencies import CredentialProject, TheMonitor
from monitor.web.openapi import json_body
from monitor.web.replies.base import Reply

router = APIRouter(prefix="/api/v1", tags=["ingest"])


class StoredTurns(Reply):
    """The turns that were stored."""

    ids: list[str]
    """Their ids, in the order given. A turn without an id gets one."""


class StoredFeedback(Reply):
    """The feedback that was stored."""

    accepted: int
    """How many pieces."""


@router.post("/turns", openapi_extra=json_body(Turn, many=True))
def receive_turns(monitor: TheMonitor, project: CredentialProject, body: Body) -> StoredTurns:
    """Store one turn or an array of them, and return their ids. If any is invalid, none is stored."""
    batch = _read_all(monitor, body, lambda record: read_turn(record, monitor.key, lambda: uuid4().hex))
    try:
        return StoredTurns(ids=accept(monitor, batch, project, all_or_none=True).turn_ids)
    except InputError as error:
        note_refusal(monitor, "refused_requests", str(error))
        raise


@router.post("/feedback", openapi_extra=json_body(FeedbackRecord, many=True))
def receive_feedback(monitor: TheMonitor, project: CredentialProject, body: Body) -> StoredFeedback:
    """Store one piece of feedback or an array of them. If any is invalid, none is stored."""
    batch = _read_all(monitor, body, read_feedback)
    accept(monitor, batch, project)
    return StoredFeedback(accepted=len(batch.scores))


def _read_all(monitor: Monitor, body: bytes, read: Callable[[Any], Batch]) -> Batch:
    batch, place = Batch(), ""
    try:
        records = parse_json(body)
        if isinstance(records, list) and len(records) > MAX_ITEMS:
            raise TooLargeError(TOO_MANY_ITEMS)
        for number, record in enumerate(records if isinstance(records, list) else [records], 1):
            place = f"record {number}: " if isinstance(records, list) else ""
            batch.extend(read(record))
    except InputError as error:
        note_refusal(monitor, "refused_requests", f"{place}{error}")
        raise (TooLargeError if isinstance(error, TooLargeError) else InputError)(f"{place}{error}") from None
    return batch
