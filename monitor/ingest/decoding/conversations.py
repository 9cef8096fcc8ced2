"""Converts a conversation record into a session of turns."""

from bisect import bisect_left
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from typing import Any

from pydantic import TypeAdapter, ValidationError

from judges import Message, ToolCall, Turn
from judges.turn import Time
from monitor.core.errors import InputError, TooLargeError, explain
from monitor.ingest.content.messages import messages_of
from monitor.ingest.content.tool_results import error_of_message, with_results

MAX_MESSAGES = 10_000
# With the whole history on every turn, a conversation would cost the square of its length.
MAX_HISTORY_MESSAGES = 100
SHARED_FIELDS = ("project", "environment", "user_id", "tags", "release", "prompt", "model", "metadata", "source_url")
_TIMES = TypeAdapter(dict[str, Time | None])


def turns_of(conversation: dict[str, Any], session_id: str) -> list[Turn]:
    """Return a conversation's turns. A turn starts where the user speaks, and ends where they next do."""
    raw = conversation["messages"]
    if not isinstance(raw, list) or not all(isinstance(message, dict) for message in raw):
        raise InputError("messages: must be a list of objects with a role and content")
    if len(raw) > MAX_MESSAGES:
        raise TooLargeError(f"messages: a conversation may have {MAX_MESSAGES:,} at most")
    if not all(message.get("role") or message.get("type") for message in raw):
        raise InputError("messages: each needs a role")
    # One message may split into several, as where tool results come inside a user's message.
    split = [messages_of([message]) for message in raw]
    messages = [message for pieces in split for message in pieces]
    raw = [{} if index else given for given, pieces in zip(raw, split, strict=True) for index in range(len(pieces))]
    # Several messages in a row from the user are one request.
    starts = [i for i, m in enumerate(messages) if m.role == "user" and (i == 0 or messages[i - 1].role != "user")]
    if not starts:
        raise InputError("messages: none has the role 'user'")
    shared = {name: conversation[name] for name in SHARED_FIELDS if conversation.get(name) is not None}
    turns: list[Turn] = []
    try:
        time, *times = _times(conversation, raw)
        for number, (start, end) in enumerate(pairwise([*starts, len(messages)]), 1):
            time = times[start] or (time and time + timedelta(microseconds=1))
            fields = _exchange(messages[start:end], is_last=end == len(messages)) | {
                "id": f"{session_id}:{number}",
                "session_id": session_id,
                "time": time,
                "history": _history(messages, starts, start),
                "latency_ms": _latency(messages[start:end], times[start:end]),
                "documents": _gathered(raw[start:end], "documents"),
                "feedback": _gathered(raw[start:end], "feedback"),
            }
            turns.append(Turn.model_validate(shared | fields))
    except ValidationError as error:
        raise InputError(explain(error)) from None
    except OverflowError:
        raise InputError("time: it is out of range") from None
    return turns


def _times(conversation: dict[str, Any], raw: list[dict[str, Any]]) -> list[datetime | None]:
    places = {"time": conversation} | {f"messages[{index}].ts": message for index, message in enumerate(raw)}
    given = {place: record.get("ts") or record.get("time") or None for place, record in places.items()}
    return list(_TIMES.validate_python(given).values())


def _history(messages: list[Message], starts: list[int], end: int) -> list[Message]:
    """Return the history before message `end`: the system prompt, and as many of the latest whole turns as fit."""
    if end <= MAX_HISTORY_MESSAGES:
        return messages[:end]
    system = list(takewhile(lambda m: m.role in ("system", "developer"), messages[:MAX_HISTORY_MESSAGES]))
    return system + messages[starts[bisect_left(starts, end - MAX_HISTORY_MESSAGES + len(system))] : end]


def _gathered(raw: list[dict[str, Any]], key: str) -> list[Any]:
    return [item for message in raw if isinstance(message.get(key), list) for item in message[key]]


def _exchange(messages: list[Message], *, is_last: bool) -> dict[str, Any]:
    answers = [m.content for m in messages if m.role == "assistant" and m.content]
    results = [
        ToolCall(name=m.name or "", id=m.tool_call_id, result=m.content, error=error_of_message(m))
        for m in messages
        if m.role == "tool"
    ]
    return {
        "input": "\n".join(m.content or "" for m in messages if m.role == "user"),
        "output": "\n\n".join(answers) or None,
        "tool_calls": with_results([call for m in messages for call in m.tool_calls], results),
        "partial": is_last and messages[-1].role != "assistant",
    }


def _latency(messages: list[Message], times: list[datetime | None]) -> float | None:
    asked = [time for message, time in zip(messages, times, strict=True) if message.role == "user"][-1]
    answered = times[-1] if messages[-1].role == "assistant" else None
    return (answered - asked).total_seconds() * 1000 if asked and answered and answered >= asked else None
