"""Chat messages, in the shapes of OpenAI, Anthropic, Gemini, LangChain, Vercel AI and OpenTelemetry."""

import json
import re
from collections import defaultdict, deque
from typing import Any

from judges import Message, ToolCall
from monitor.core.json_values import parse_nested_json
from monitor.ingest.preprocessing.strip_media import NOTE

SAYS_ERROR = re.compile(r"\s*(?:\w*(?:error|exception)|ошибка|помилка)\s*:", re.IGNORECASE)
ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant", "function": "tool"}
SPEAKERS = ("human", "ai", "system", "tool")
TEXTS = ("text", "input_text", "output_text", "refusal")
CALLS = ("tool_call", "tool_use", "tool-call", "function_call", "server_tool_call")
RESULTS = ("tool_call_response", "tool_result", "tool-result", "function_call_output", "server_tool_call_response")
THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
MEDIA = ("image", "image_url", "input_image", "input_audio", "file", "input_file", "document", "blob", "uri", "binary")
_PIECES = TEXTS + CALLS + RESULTS + THOUGHTS + MEDIA


def pick(raw: dict[str, Any], *keys: str) -> Any:
    """The first of these keys' values that is not null."""
    for key in keys:
        if (value := raw.get(key)) is not None:
            return value
    return None


def text_of(content: Any) -> str | None:
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and all(_kind_of(piece) for piece in content):
        return text_of_pieces(content) or ""
    return json.dumps(content, ensure_ascii=False)


def _kind_of(piece: Any) -> str | None:
    if not isinstance(piece, dict):
        return None
    if (kind := piece.get("type")) is not None:
        return str(kind) if kind in _PIECES else None
    # Gemini and Bedrock name a piece by its only key.
    for key, kind in _KEYED_PIECES.items():
        if piece.get(key) is not None:
            return kind if key != "text" or not piece.keys() & {"id", "score", "title", "metadata"} else None
    return None


_KEYED_PIECES = (
    {"text": "text", "inline_data": "blob", "inlineData": "blob"}
    | dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_call")
    | dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result")
)


def text_of_pieces(pieces: list[Any]) -> str | None:
    texts, has_media = [], False
    for piece in pieces:
        kind = _kind_of(piece)
        if isinstance(piece, str):
            texts.append(piece)
        elif kind in TEXTS:
            texts.append(text_of(pick(piece, "text", "content", "refusal")) or "")
        elif kind in MEDIA:
            has_media = True
            texts += NOTE.findall(str(piece))
    return "\n".join(filter(None, texts)) or ("[attachment]" if has_media else "" if texts else None)


def role_of(given: Any) -> str:
    role = str(given).lower()
    return ROLES.get(role, role)


def is_message(raw: Any) -> bool:
    if not isinstance(raw, dict):
        return False
    kind = raw.get("type")
    return "role" in raw or kind in SPEAKERS or kind in CALLS or kind in RESULTS or ("lc" in raw and "kwargs" in raw)


def messages_of(raws: list[Any], role: str = "user") -> list[Message]:
    """`role` is for messages that name none. Tool results inside a message become messages of their own."""
    return [message for raw in raws for message in _split(raw, role)]


def message_of(raw: dict[str, Any]) -> Message:
    return next(reversed(_split(raw, "user")), Message(role="assistant"))


def _split(raw: Any, role: str) -> list[Message]:
    if isinstance(raw, list) and len(raw) == 2 and raw[0] in (*SPEAKERS, "user", "assistant"):
        raw = {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return [Message(role=role, content=text_of(raw))]
    if "role" not in raw:
        kind = raw.get("type")
        if kind in THOUGHTS:
            return []
        if kind in CALLS or kind in RESULTS:
            raw = {"role": "assistant", "content": [raw]}
        elif isinstance(inner := pick(raw, "kwargs", "data"), dict):
            raw = inner
        role = next((name for name in (raw.get("type"), kind) if name in SPEAKERS), role)
    role = role_of(raw.get("role") or role)
    content = pick(raw, "content", "parts", "refusal")
    if len(raw) == 2 and "role" in raw and (text := _lone_text(content)):  # Most messages, and so most of the time.
        return [Message(role=role, content=text)]
    listed = raw.get("tool_calls") or ([raw["function_call"]] if raw.get("function_call") else None)
    calls = [call_of(call) for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
    results: list[Message] = []
    if isinstance(content, list) and (role != "tool" or any(map(_kind_of, content))):
        kinds = [(_kind_of(piece), piece) for piece in content]
        calls = calls or [call_of(piece) for kind, piece in kinds if kind in CALLS]
        results = [_result_of(piece) for kind, piece in kinds if kind in RESULTS]
        if any(kind or isinstance(piece, str) for kind, piece in kinds) or not content:
            content = text_of_pieces(content)
    if results and not content and not calls:
        return results
    id_, name = text_of(raw.get("tool_call_id")), text_of(raw.get("name"))
    message = Message(role=role, content=text_of(content), tool_calls=tuple(calls), tool_call_id=id_, name=name)
    return [*results, message]


def _lone_text(content: Any) -> str | None:
    if (
        type(content) is list
        and len(content) == 1
        and type(piece := content[0]) is dict
        and piece.get("type") == "text"
    ):
        content = piece.get("text") or piece.get("content")
    return content if type(content) is str else None


def _inner(raw: dict[str, Any], *keys: str) -> dict[str, Any]:
    return raw | inner if isinstance(inner := pick(raw, *keys), dict) else raw


def call_of(raw: dict[str, Any]) -> ToolCall:
    call = _inner(raw, "function", "function_call", "functionCall", "toolUse")
    return ToolCall(
        name=text_of(pick(call, "name", "toolName")) or "tool",
        arguments=parse_nested_json(pick(call, "arguments", "args", "input")),
        id=text_of(pick(call, "call_id", "toolCallId", "toolUseId", "id")),
    )


def _result_of(raw: dict[str, Any]) -> Message:
    piece = _inner(raw, "function_response", "functionResponse", "toolResult")
    result = pick(piece, "response", "result", "output", "content")
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        result = result["value"]
    id_ = pick(piece, "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
    name = pick(piece, "name", "toolName")
    return Message(role="tool", content=text_of(result), tool_call_id=text_of(id_), name=text_of(name))


def error_in(result: Any) -> str | None:
    """The error that a tool returned as its result, as tools do so that the model can read it."""
    if isinstance(result, str) and '"error"' not in result and result[:1] != '"':
        return result if SAYS_ERROR.match(result) else None
    result = parse_nested_json(result)
    if isinstance(result, dict):
        return text_of(result.get("error") or None)
    return result if isinstance(result, str) and SAYS_ERROR.match(result) else None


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
