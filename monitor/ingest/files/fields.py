"""Converts a file's record to the field names and types of turns, conversations and feedback."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from judges import Turn
from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.ingest.files import cells
from monitor.ingest.files.times import Times
from monitor.ingest.rows import Columns, Row

OTHER_NAMES: dict[str, tuple[str, ...]] = {
    "input": (
        *("question", "user_input", "user_message", "user_query", "user_question", "user_prompt", "input_text"),
        *("query", "request", "message", "text", "content", "вопрос", "запрос", "питання", "запитання", "запит"),
    ),
    "output": (
        *("answer", "response", "completion", "reply", "actual_output", "output_text", "assistant", "bot"),
        *("assistant_message", "assistant_response", "bot_response", "bot_message", "ответ", "відповідь"),
    ),
    "time": ("timestamp", "ts", "created_at", "datetime", "start_time", "created", "время", "час"),
    "date": ("дата",),
    "turn_id": ("trace_id", "request_id", "message_id"),
    "session_id": ("conversation_id", "thread_id", "chat_id", "dialog_id", "session"),
    "user_id": ("customer_id", "user"),
    "environment": ("env",),
    "expected": ("expected_output", "expected_answer", "reference", "ground_truth"),
    "history": ("chat_history",),
    "documents": ("contexts", "retrieved_contexts", "retrieval_context", "context"),
    "tags": ("tag", "category", "intent"),
    "release": ("app_version", "version"),
    "model": ("model_name",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "cost_usd": ("cost", "total_cost"),
    "latency_ms": ("duration_ms", "response_time_ms"),
    "messages": (),
    "role": ("speaker",),
    "name": ("feedback_name", "score_name"),
    "value": ("feedback_value", "score_value", "score"),
    "comment": (),
    "feedback.thumbs": ("thumbs", "thumb", "thumbs_up"),
    "feedback.rating": ("rating", "stars", "оценка", "оцінка"),
}
OTHER_NAMES |= {field: () for field in Turn.model_fields if field not in OTHER_NAMES}
MESSAGE = Columns(
    {
        "role": ("speaker", "from", "sender"),
        "content": ("text", "message", "value"),
        "ts": OTHER_NAMES["time"] + ("time",),
    }
)
NESTED = ("metadata.", "feedback.")
FROM_TEXT: dict[str, Callable[[str, str], Any]] = {
    **dict.fromkeys(("input_tokens", "output_tokens"), cells.count),
    **dict.fromkeys(("cost_usd", "latency_ms"), cells.amount),
    **dict.fromkeys(("history", "tool_calls", "steps", "metadata", "feedback", "messages"), cells.structure),
    "documents": cells.passages,
    "tags": cells.names,
}
WITH_DECIMAL_COMMAS = FROM_TEXT | dict.fromkeys(("cost_usd", "latency_ms"), partial(cells.amount, decimal=","))
FREE_TEXT = {"input", "output", "expected", "comment", "prompt"}


def columns_for(pairs: Sequence[str]) -> Columns:
    """Return the columns of turn files, with the user's own choices. `pairs` are the values of `--map`."""
    mapped = {}
    for pair in pairs:
        field, _, column = (side.strip() for side in pair.partition("="))
        if not column:
            raise InputError(f"--map {pair}: expected FIELD=COLUMN, as in input=Question")
        if not _is_field(field) and _is_field(column):
            field, column = column, field
        if not _is_field(field):
            raise InputError(f"--map {pair}: '{field}' is not a field. {suggest(field, list(OTHER_NAMES))}")
        mapped[field] = column
    return Columns(OTHER_NAMES, mapped)


def _is_field(name: str) -> bool:
    return name in OTHER_NAMES or name.startswith(NESTED)


def fields_of(row: Row, columns: Columns, times: Times) -> dict[str, Any]:
    """Return a row's fields under their own names and in their own types. Raises InputError."""
    readers = WITH_DECIMAL_COMMAS if row.has_decimal_commas else FROM_TEXT
    fields = {
        field: readers[field](field, value) if field in readers and isinstance(value, str) else value
        for field, value in columns.pick(row.record).items()
        if not _is_blank(field, value, row.from_table)
    }
    present = columns.fields_in(row.record)
    if "prompt" in fields and not present & {"input", "messages"}:
        fields["input"] = fields.pop("prompt")
    if row.from_table and "output" in present:
        fields.setdefault("output", "")
    if row.from_table and "value" in fields:
        fields["value"] = cells.score(fields["value"])
    if isinstance(fields.get("messages"), list):
        fields["messages"] = [_message(raw, times) if isinstance(raw, dict) else raw for raw in fields["messages"]]
    _read_times(fields, times)
    _nest(fields, cells.score if row.from_table else lambda value: value)
    return fields


def _message(raw: dict[str, Any], times: Times) -> dict[str, Any]:
    message = raw | MESSAGE.pick(raw)
    return message | {"ts": times.read(message["ts"])} if message.get("ts") else message


def _is_blank(field: str, value: Any, from_table: bool) -> bool:
    if field in FREE_TEXT:
        return False
    return cells.is_nothing(value) if from_table or field in FROM_TEXT or field == "time" else value == ""


def _read_times(fields: dict[str, Any], times: Times) -> None:
    date, time = fields.pop("date", None), fields.get("time")
    if date and time and len(str(time)) <= len("10:00:00.000 AM") and ":" in str(time)[:3]:
        time = f"{date} {time}"
    if time or date:
        fields["time"] = times.read(time or date)


def _nest(fields: dict[str, Any], typed: Callable[[Any], Any]) -> None:
    """Gather columns such as `feedback.thumbs` and `metadata.plan`."""
    given = fields.get("feedback", [])
    if isinstance(given, Mapping):
        given = [given] if "value" in given else [{"name": name, "value": value} for name, value in given.items()]
    elif not isinstance(given, list):
        given = [{"name": "feedback", "value": typed(given)}]
    for field in [field for field in fields if field.startswith(NESTED)]:
        group, _, name = field.partition(".")
        value = fields.pop(field)
        if group == "feedback":
            given = [*given, {"name": name, "value": typed(value), "comment": fields.get("comment")}]
        elif isinstance(fields.setdefault("metadata", {}), dict):
            fields["metadata"] = fields["metadata"] | {name: value}
    if given:
        fields["feedback"] = given
