"""Finds the failures that tools return as results, and pairs results with the calls that asked for them."""

import re
from collections import defaultdict, deque
from typing import Any

from judges import Message, ToolCall
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import FailedToolMessage, first_value, text_of

SAYS_ERROR = re.compile(
    r"\s*(?:(?:\w*(?:error|exception)|ошибка|помилка)\s*:|error (?:executing|calling|running|invoking) (?:the )?tool"
    r"|an error occurred while (?:running|parsing|executing)|Traceback \(most recent call last\))",
    re.IGNORECASE,
)
MESSAGE_KEYS = (
    *("error_message", "errorMessage", "message", "msg", "detail", "reason", "description"),
    *("content", "text", "blocks", "value", "result", "output"),
)
# With any other key, `status: failed` is about what was looked up, such as a payment, and not about the tool.
ENVELOPE_KEYS = frozenset({*MESSAGE_KEYS, "status", "error", "code", "error_code", "data"})
NO_ERROR = ("none", "null", "false", "ok", "no error", "0")
MAX_WRAPPERS = 3


def error_in(result: Any, depth: int = 0) -> str | None:
    """Return the error that a tool gave as its result, as tools do so that the model can read it."""
    if isinstance(result, str):
        if SAYS_ERROR.match(result):
            return result
        # Most results are long JSON with no sign of a failure, and are not worth parsing.
        head = result[:120]
        if not ("rror" in result or "alse" in head or "fail" in head.lower() or "ERROR" in head or head[:1] == '"'):
            return None
        if isinstance(result := decode(result), str):
            return result if SAYS_ERROR.match(result) else None
    if isinstance(result, list) and len(result) == 1 and depth < MAX_WRAPPERS:
        is_piece = isinstance(result[0], dict) and result[0].keys() <= {"type", "text", "json", "annotations"}
        return error_in(first_value(result[0], "text", "json"), depth + 1) if is_piece else None
    if not isinstance(result, dict):
        return None
    error = result.get("error")
    if error and error is not True and str(error).lower() not in NO_ERROR:
        return text_of(error)
    if error is True or _is_flagged(result):
        return text_of(first_value(result, *MESSAGE_KEYS) or result.get("errors") or None) or "the tool failed"
    # Frameworks wrap what the tool returned.
    if depth < MAX_WRAPPERS and (len(result) == 1 or result.keys() & {"isError", "tool_call_id", "toolUseId"}):
        return error_in(first_value(result, "content", "result", "response", "output"), depth + 1)
    return None


def error_of_message(message: Message) -> str | None:
    """Return the error that a tool's message reports, by a flag or in its content."""
    if isinstance(message, FailedToolMessage):
        return message.content or "the tool failed"
    return error_in(message.content)


def _is_flagged(result: dict[str, Any]) -> bool:
    status = str(result.get("status")).lower()
    return (
        first_value(result, "isError", "is_error") is True
        or first_value(result, "success", "ok", "successful") is False
        or status == "error"
        or (status in ("failed", "failure", "fail") and len(result) > 1 and result.keys() <= ENVELOPE_KEYS)
        or result.get("type") in ("error-text", "error-json")
    )


def with_results(calls: list[ToolCall], results: list[ToolCall]) -> tuple[ToolCall, ...]:
    """Join the calls that a model asked for with the tools' results: by id, else by arguments, else in order."""
    waiting, joined = dict(enumerate(results)), list(calls)
    unanswered = dict(enumerate(calls))
    for key_of in _PAIRINGS:
        if not (waiting and unanswered):
            break
        by_key: defaultdict[Any, deque[int]] = defaultdict(deque)
        for index, result in waiting.items():
            by_key[key_of(result, result.name)].append(index)
        for index, call in list(unanswered.items()):
            keys = (key for name in (call.name, "") if (key := key_of(call, name)) is not None)
            if found := next(filter(None, map(by_key.get, keys)), None):
                result = waiting.pop(found.popleft())
                joined[index] = unanswered.pop(index).model_copy(
                    update={"result": result.result, "error": result.error}
                )
    return (*joined, *(result for result in waiting.values() if result.name))


def _by_id(call: ToolCall, name: str) -> Any:
    return (name, call.id) if call.id else None


def _by_arguments(call: ToolCall, name: str) -> Any:
    return None if call.arguments is None else (name, call.arguments_json)


def _by_name(_call: ToolCall, name: str) -> Any:
    return name


_PAIRINGS = (_by_id, _by_arguments, _by_name)
