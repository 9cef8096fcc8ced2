"""Turn, conversation and feedback records, as they come in files and through the API."""

from collections import Counter
from collections.abc import Callable
from hashlib import blake2b
from typing import Annotated, Any, Self

import orjson
from pydantic import Field, ValidationError, model_validator

from judges import Turn
from judges.turn import Feedback, Time
from monitor.core.clock import micros
from monitor.core.errors import InputError, explain
from monitor.core.part import DEFAULT_PROJECT, MAX_ID_LENGTH, Batch, Part, Score
from monitor.ingest.content.messages import messages_of
from monitor.ingest.decoding import otlp
from monitor.ingest.decoding.conversations import turns_of
from monitor.ingest.decoding.otlp_json import tempo_batches
from monitor.privacy.key import keyed_hash

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
OTLP_KEYS = frozenset({"resourceSpans", "resourceLogs", "resourceMetrics"})
_ON_THE_PART = {"id", "time", "project", "session_id", "user_id", "feedback"}


class FeedbackRecord(Feedback):
    """Feedback as it is posted or imported."""

    name: Id
    id: Id | None = None
    turn_id: Id | None = None
    session_id: Id | None = None
    project: Id | None = None
    time: Time | None = None

    @model_validator(mode="after")
    def _names_its_subject(self) -> Self:
        if not (self.turn_id or self.session_id):
            raise ValueError("feedback needs a turn_id or a session_id")
        return self


def read_record(record: Any, key: bytes, new_id: Callable[[], str]) -> Batch:
    """Read a turn, a conversation, feedback or OTLP JSON. `new_id` is called for a record that has no id."""
    if not isinstance(record, dict):
        raise InputError("a record must be a JSON object")
    if "resourceSpans" in record or tempo_batches(record):
        return otlp.read_traces(record)
    if "resourceLogs" in record:
        return otlp.read_logs(record)
    if "resourceMetrics" in record:
        return Batch(dropped=Counter(dropped_metrics=1))
    if "input" not in record:
        if "messages" in record:
            return _read_conversation(record, key, new_id)
        if "value" in record:
            return read_feedback(record)
        if "feedback" in record and "output" not in record:
            subject = {name: record.get(name) for name in ("session_id", "project", "time")}
            return _feedback_in(record, subject | {"turn_id": _id_in(record, "turn_id", "id")})
    return read_turn(record, key, new_id)


def _id_in(record: dict[str, Any], *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)


def _read_conversation(record: dict[str, Any], key: bytes, new_id: Callable[[], str]) -> Batch:
    given_id = _id_in(record, "id", "session_id")
    session_id = new_id() if given_id is None else given_id
    turns = turns_of(record, session_id)
    batch = _feedback_in(record, {"session_id": session_id, "project": turns[0].project, "time": turns[-1].time})
    for turn in turns:
        batch.extend(batch_of(turn, key))
    return batch


def _feedback_in(record: dict[str, Any], subject: dict[str, Any]) -> Batch:
    given = record.get("feedback") or []
    if not isinstance(given, list) or not all(isinstance(item, dict) for item in given):
        raise InputError("feedback: must be a list of objects with a name and a value")
    return Batch(scores=[score for item in given for score in read_feedback(subject | item).scores])


def read_feedback(record: Any) -> Batch:
    """Read one piece of feedback. Raises InputError."""
    if not isinstance(record, dict):
        raise InputError("feedback must be a JSON object")
    try:
        given = FeedbackRecord.model_validate({name: v for name, v in record.items() if v not in (None, "")})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    fields: dict[str, Any] = given.model_dump()
    fields |= {"project": given.project or DEFAULT_PROJECT, "any_project": given.project is None}
    fields["time"] = micros(given.time) if given.time else None
    return Batch(scores=[Score(**fields)])


def read_turn(record: Any, key: bytes, new_id: Callable[[], str]) -> Batch:
    """Read one turn record. Raises InputError."""
    if not isinstance(record, dict):
        raise InputError("a turn must be a JSON object")
    fields = {name: value for name, value in record.items() if value is not None}
    if isinstance(history := fields.get("history"), list):
        fields["history"] = messages_of(history)
    if isinstance(documents := fields.get("documents"), list | str):
        listed = [documents] if isinstance(documents, str) else documents
        fields["documents"] = [{"content": raw} if isinstance(raw, str) else raw for raw in listed]
    try:
        turn = Turn.model_validate(fields | {"id": _id_in(fields, "id", "turn_id")})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return batch_of(turn if turn.id else turn.model_copy(update={"id": new_id()}), key)


def batch_of(turn: Turn, key: bytes) -> Batch:
    """Return a turn as one part. Its version is its content, so a change revises the turn and a resend does not."""
    for name in ("id", "project", "environment", "session_id", "user_id"):
        if len(getattr(turn, name) or "") > MAX_ID_LENGTH:
            raise InputError(f"{name}: may have {MAX_ID_LENGTH} characters at most")
    if any(not 0 < len(given.name) <= MAX_ID_LENGTH for given in turn.feedback):
        raise InputError(f"feedback: a name must have 1 to {MAX_ID_LENGTH} characters")
    id_, time = str(turn.id), micros(turn.time) if turn.time else None
    fields = turn.model_dump(mode="json", exclude=_ON_THE_PART, exclude_defaults=True)
    content = orjson.dumps([fields, time, turn.session_id, turn.user_id], option=orjson.OPT_SORT_KEYS)
    version = keyed_hash(key, "record", blake2b(content).hexdigest(), size=8)
    part = Part(turn.project, id_, "record", version=version, is_root=True, start=time, attributes=fields)
    part.session_id, part.user_id = turn.session_id or None, turn.user_id or None
    return Batch([part], [Score(turn.project, **given.model_dump(), turn_id=id_, time=time) for given in turn.feedback])
