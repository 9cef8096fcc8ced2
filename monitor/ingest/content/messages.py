"""Chat messages, in the shapes of OpenAI, Anthropic, Gemini, LangChain, Vercel AI and OpenTelemetry."""

import json
from typing import Any

from judges import Message, ToolCall
from monitor.core.json_values import parse_nested_json
from monitor.ingest.preprocessing.strip_media import NOTE

ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant", "function": "tool"}
ROLES |= {"chatbot": "assistant", "aimessagechunk": "assistant"}
SPEAKERS = ("human", "ai", "system", "tool", "AIMessageChunk")
TEXTS = ("text", "input_text", "output_text", "refusal")
CALLS = ("tool_call", "tool_use", "tool-call", "function_call", "server_tool_call", "server_tool_use")
RESULTS = ("tool_call_response", "tool_result", "tool-result", "function_call_output", "server_tool_call_response")
THOUGHTS = ("reasoning", "thinking", "redacted_thinking", "redacted-reasoning", "reasoning_content", "reasoning_text")
MEDIA = ("image", "image_url", "input_image", "input_audio", "file", "input_file", "document", "blob", "uri", "binary")
_PIECES = TEXTS + CALLS + RESULTS + THOUGHTS + MEDIA


class FailedToolMessage(Message):
    """A tool's result that its message flags as an error."""


def first_value(raw: dict[str, Any], *keys: str) -> Any:
    """Return the first of these keys' values that is not null."""
    for key in keys:
        if (value := raw.get(key)) is not None:
            return value
    return None


def text_of(content: Any) -> str | None:
    """Return content as text: a string as it is, the text among content parts, and anything else as JSON."""
    if content is None or isinstance(content, str):
        return content
    if is_content_parts(content) or content == []:
        return text_of_pieces(content) or ""
    return json.dumps(content, ensure_ascii=False)


def is_content_parts(value: Any) -> bool:
    """Return whether a value is a message's content as a list of parts, such as texts and tool calls."""
    return isinstance(value, list) and bool(value) and all(map(_kind_of, value))


def _kind_of(piece: Any) -> str | None:
    if not isinstance(piece, dict):
        return None
    if piece.get("thought") is True:  # Gemini's reasoning is a text part with this flag.
        return "reasoning"
    if (kind := piece.get("type") or piece.get("block_type")) is not None:
        return str(kind) if kind in _PIECES else "tool_call" if _is_bare_call(piece) else None
    # Gemini and Bedrock name a piece by its only key.
    for key, kind in _KEYED_PIECES.items():
        if piece.get(key) is not None:
            return kind if key != "text" or not piece.keys() & {"id", "score", "title", "metadata"} else None
    return "tool_call" if _is_bare_call(piece) else None


def _is_bare_call(raw: dict[str, Any]) -> bool:
    """Return whether this is a tool call that has no `type` to say so, as Vercel and OpenAI list them."""
    if isinstance(function := raw.get("function"), dict):
        return "arguments" in function
    if "toolName" in raw:
        return "toolCallId" in raw and not raw.keys() & {"result", "output"}
    return "name" in raw and bool(raw.keys() & {"arguments", "args"}) and raw.keys() <= _CALL_KEYS


_CALL_KEYS = {"name", "arguments", "args", "id", "call_id", "index"}
_KEYED_PIECES = (
    {"text": "text", "inline_data": "blob", "inlineData": "blob", "reasoningContent": "reasoning"}
    | dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_call")
    | dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result")
)


def text_of_pieces(pieces: list[Any]) -> str | None:
    """Join the texts among content parts. Reasoning and tool calls are left out, and media leave a note."""
    texts, has_media = [], False
    for piece in pieces:
        kind = _kind_of(piece)
        if isinstance(piece, str):
            texts.append(piece)
        elif kind in TEXTS:
            texts.append(text_of(first_value(piece, "text", "content", "refusal")) or "")
        elif kind in MEDIA:
            has_media = True
            texts += NOTE.findall(str(piece))
    return "\n".join(filter(None, texts)) or ("[attachment]" if has_media else "" if texts else None)


def role_of(given: Any) -> str:
    """Return the OpenAI name of a role."""
    role = str(given).lower().rpartition(".")[2]  # An enum may print as `AuthorRole.USER`.
    return ROLES.get(role, role)


def is_message(raw: Any) -> bool:
    """Return whether a value is a chat message, or a tool call or result that stands in a list of them."""
    if not isinstance(raw, dict):
        return False
    kind = raw.get("type")
    if raw.get("role") or kind in SPEAKERS or kind in CALLS or kind in RESULTS or _is_bare_call(raw):
        return True
    return _langchain_role(raw) is not None or ("source" in raw and str(kind).endswith("Message"))


def _langchain_role(raw: dict[str, Any]) -> str | None:
    """Return the role of a serialised LangChain message, which its JavaScript version gives only as a class."""
    if "lc" not in raw or not isinstance(fields := raw.get("kwargs"), dict):
        return None
    path = raw.get("id")
    name = str(path[-1] if isinstance(path, list) and path else "").partition("Message")[0].lower()
    return next((role for role in (fields.get("type"), name, fields.get("role")) if role in (*SPEAKERS, "user")), None)


def messages_of(raws: list[Any], role: str = "user") -> list[Message]:
    """Convert raw messages. `role` is for those that name none. Tool results inside one become messages too."""
    return [message for raw in raws for message in _split(raw, role)]


def _split(raw: Any, role: str) -> list[Message]:
    if isinstance(raw, list) and len(raw) == 2 and raw[0] in (*SPEAKERS, "user", "assistant"):
        raw = {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return [Message(role=role, content=text_of(raw))]
    if not raw.get("role"):
        kind = raw.get("type")
        if kind in THOUGHTS:
            return []
        role = _langchain_role(raw) or role
        if "source" in raw:  # AutoGen names the speaker, who is the user or one of the agents.
            role = "user" if raw["source"] == "user" else "assistant"
        if kind in CALLS or kind in RESULTS or _is_bare_call(raw):
            raw = {"role": "assistant", "content": [raw]}
        elif isinstance(inner := first_value(raw, "kwargs", "data"), dict):
            raw = inner
        role = next((name for name in (raw.get("type"), kind) if name in SPEAKERS), role)
    role = role_of(raw.get("role") or role)
    content = first_value(raw, "content", "parts", "blocks", "contents", "refusal", "text")
    if len(raw) == 2 and "role" in raw and (text := _lone_text(content)):  # A fast path for the commonest shape.
        return [Message(role=role, content=text)]
    extra = extra if isinstance(extra := raw.get("additional_kwargs"), dict) else {}
    listed = raw.get("tool_calls") or raw.get("toolCalls") or extra.get("tool_calls")
    listed = listed or ([raw["function_call"]] if raw.get("function_call") else None)
    calls = [call_of(call) for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
    results: list[Message] = []
    if role != "tool" and isinstance(content, dict) and (_kind_of(content) or "parts" in content):
        content = content.get("parts") or [content]
    if isinstance(content, list) and (role != "tool" or any(map(_kind_of, content))):
        kinds = [(_kind_of(piece), piece) for piece in content]
        calls = calls or [call_of(piece) for kind, piece in kinds if kind in CALLS]
        results = [_result_of(piece) for kind, piece in kinds if kind in RESULTS]
        if any(kind or isinstance(piece, str) for kind, piece in kinds) or not content:
            content = text_of_pieces(content)
    if results and not content and not calls:
        return results
    id_, name = text_of(raw.get("tool_call_id")), text_of(raw.get("name"))
    kind_of_message = FailedToolMessage if role == "tool" and raw.get("status") == "error" else Message
    message = kind_of_message(role=role, content=text_of(content), tool_calls=tuple(calls), tool_call_id=id_, name=name)
    return [*results, message]


def _lone_text(content: Any) -> str | None:
    if (
        type(content) is list
        and len(content) == 1
        and type(piece := content[0]) is dict
        and piece.get("type") == "text"
        and "thought" not in piece
    ):
        content = piece.get("text") or piece.get("content")
    return content if type(content) is str else None


def _inner(raw: dict[str, Any], *keys: str) -> dict[str, Any]:
    return raw | inner if isinstance(inner := first_value(raw, *keys), dict) else raw


def call_of(raw: dict[str, Any]) -> ToolCall:
    """Convert a tool call, in any provider's shape."""
    call = _inner(raw, "function", "function_call", "functionCall", "toolUse")
    return ToolCall(
        name=text_of(first_value(call, "name", "toolName", "tool_name")) or "tool",
        arguments=parse_nested_json(first_value(call, "arguments", "args", "input", "tool_kwargs")),
        id=text_of(first_value(call, "call_id", "toolCallId", "toolUseId", "id")),
    )


def _result_of(raw: dict[str, Any]) -> Message:
    piece = _inner(raw, "function_response", "functionResponse", "toolResult")
    result = first_value(piece, "response", "result", "output", "content")
    failed = first_value(piece, "is_error", "isError") is True or piece.get("status") == "error"
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        failed, result = failed or str(result["type"]).startswith("error"), result["value"]
    id_ = first_value(piece, "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
    name = first_value(piece, "name", "toolName")
    kind_of_message = FailedToolMessage if failed else Message
    return kind_of_message(role="tool", content=text_of(result), tool_call_id=text_of(id_), name=text_of(name))
