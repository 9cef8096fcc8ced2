"""A conversation, as a session of turns."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter, ValidationError

from judges import Message, ToolCall, Turn
from judges.turn import Time
from monitor.errors import InputError, explain
from monitor.ingest.messages import error_in, message_of, with_results

SHARED_FIELDS = ("project", "environment", "user_id", "tags", "release", "prompt", "model", "metadata")
_TIMES = TypeAdapter(list[Time | None])


def turns_of(conversation: dict[str, Any], fallback_id: str) -> list[Turn]:
    """A turn starts where the user speaks, and holds everything up to the next time that they do."""
    raw = conversation["messages"]
    if not isinstance(raw, list) or not all(isinstance(message, dict) for message in raw):
        raise InputError("messages: must be a list of objects with a role and content")
    messages = [message_of(message) for message in raw]
    # Several messages in a row from the user are one request.
    starts = [i for i, m in enumerate(messages) if m.role == "user" and (i == 0 or messages[i - 1].role != "user")]
    if not starts:
        raise InputError("messages: none has the role 'user'")
    session_id = fallback_id if conversation.get("id") in (None, "") else conversation["id"]
    shared = {name: conversation[name] for name in SHARED_FIELDS if conversation.get(name) is not None}
    turns: list[Turn] = []
    try:
        times = _TIMES.validate_python([message.get("ts") for message in raw])
        time = _TIMES.validate_python([conversation.get("ts") or conversation.get("time")])[0]
        for number, (start, end) in enumerate(pairwise([*starts, len(messages)]), 1):
            time = times[start] or (time and time + timedelta(microseconds=1))
            place = {"id": f"{session_id}:{number}", "session_id": session_id, "time": time}
            fields = _exchange(messages[start:end], is_last=end == len(messages))
            fields |= {"history": messages[:start], "latency_ms": _latency(messages[start:end], times[start:end])}
            turns.append(Turn.model_validate(shared | place | fields))
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return turns


def _exchange(messages: list[Message], *, is_last: bool) -> dict[str, Any]:
    answers = [m.content for m in messages if m.role == "assistant" and m.content]
    results = [
        ToolCall(name=m.name or "", id=m.tool_call_id, result=m.content, error=error_in(m.content))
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
