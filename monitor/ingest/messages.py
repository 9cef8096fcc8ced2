"""Chat messages in OpenAI's shape."""

import json
import re
from typing import Any

from judges import Message, ToolCall
from monitor.ingest.values import parse_nested_json

SAYS_ERROR = re.compile(r"\s*(?:\w*(?:error|exception)|ошибка|помилка)\s*:", re.IGNORECASE)


def text_of(content: Any) -> str | None:
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(piece, dict) and "type" in piece for piece in content):
        return "\n".join(str(piece["text"]) for piece in content if piece.get("text"))
    return json.dumps(content, ensure_ascii=False)


def message_of(raw: dict[str, Any]) -> Message:
    calls = raw.get("tool_calls")
    return Message(
        role=str(raw.get("role") or "user").lower(),
        content=text_of(raw.get("content")),
        tool_calls=tuple(_call_of(call) for call in calls if isinstance(call, dict)) if isinstance(calls, list) else (),
        tool_call_id=text_of(raw.get("tool_call_id")),
        name=text_of(raw.get("name")),
    )


def _call_of(raw: dict[str, Any]) -> ToolCall:
    function = raw["function"] if isinstance(raw.get("function"), dict) else raw
    arguments = parse_nested_json(function.get("arguments"))
    return ToolCall(name=text_of(function.get("name")) or "tool", arguments=arguments, id=text_of(raw.get("id")))


def error_in(result: Any) -> str | None:
    """The error that a tool returned as its result, as tools do so that the model can read it."""
    result = parse_nested_json(result)
    if isinstance(result, dict):
        return text_of(result.get("error") or None)
    return result if isinstance(result, str) and SAYS_ERROR.match(result) else None


def with_results(calls: list[ToolCall], results: list[ToolCall]) -> tuple[ToolCall, ...]:
    """Join the calls that a model asked for with the tools' results: by id, else by name, in order."""
    waiting, joined = list(results), []
    for call in calls:
        same_id = (result for result in waiting if call.id and result.id == call.id and result.name in (call.name, ""))
        same_name = (result for result in waiting if result.name in (call.name, ""))
        if result := next(same_id, None) or next(same_name, None):
            waiting.remove(result)
            call = call.model_copy(update={"result": result.result, "error": result.error})
        joined.append(call)
    return (*joined, *(result for result in waiting if result.name))
