"""Turn and feedback records, as they come in files and through the API."""

from hashlib import blake2b
from typing import Annotated, Any, Self

import orjson
from pydantic import Field, ValidationError, model_validator

from judges import Turn
from judges.turn import Feedback, Time
from monitor.clock import micros
from monitor.errors import InputError, explain
from monitor.ingest.messages import message_of
from monitor.ingest.part import Batch, Part, Score
from monitor.privacy.key import keyed_hash

MAX_ID_LENGTH = 500
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
_ON_THE_PART = {"id", "time", "project", "session_id", "user_id", "feedback"}


class FeedbackRecord(Feedback):
    id: Id | None = None
    turn_id: Id | None = None
    session_id: Id | None = None
    project: Id = "default"
    time: Time | None = None

    @model_validator(mode="after")
    def _names_its_subject(self) -> Self:
        if not (self.turn_id or self.session_id):
            raise ValueError("feedback needs a turn_id or a session_id")
        return self


def read_feedback(record: Any) -> Batch:
    try:
        given = FeedbackRecord.model_validate(record)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return Batch(scores=[Score(**given.model_dump(exclude={"time"}), time=micros(given.time) if given.time else None)])


def read_turn(record: Any, key: bytes, fallback_id: str) -> Batch:
    if not isinstance(record, dict):
        raise InputError("a turn must be a JSON object")
    fields = {name: value for name, value in record.items() if value is not None}
    if isinstance(history := fields.get("history"), list):
        fields["history"] = [message_of(raw) if isinstance(raw, dict) else raw for raw in history]
    try:
        turn = Turn.model_validate(fields)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return batch_of(turn if turn.id else turn.model_copy(update={"id": fallback_id}), key)


def batch_of(turn: Turn, key: bytes) -> Batch:
    """A turn as one part. Its version is its content, so a changed record revises the turn and a resend does not."""
    for name in ("id", "project", "environment", "session_id", "user_id"):
        if len(getattr(turn, name) or "") > MAX_ID_LENGTH:
            raise InputError(f"{name}: may have {MAX_ID_LENGTH} characters at most")
    id_, time = str(turn.id), micros(turn.time) if turn.time else None
    fields = turn.model_dump(mode="json", exclude=_ON_THE_PART, exclude_defaults=True)
    content = orjson.dumps([fields, time, turn.session_id, turn.user_id], option=orjson.OPT_SORT_KEYS)
    version = keyed_hash(key, "record", blake2b(content).hexdigest(), size=8)
    part = Part(turn.project, id_, "record", version=version, is_root=True, start=time, attributes=fields)
    part.session_id, part.user_id = turn.session_id or None, turn.user_id or None
    return Batch([part], [Score(turn.project, **given.model_dump(), turn_id=id_, time=time) for given in turn.feedback])
