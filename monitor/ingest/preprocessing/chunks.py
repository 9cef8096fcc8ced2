"""Builds one message from a stream's decoded chunks, in the shapes of providers, frameworks and applications."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from monitor.ingest.content.documents import BESIDE_AN_ANSWER
from monitor.ingest.content.messages import first_value, text_of
from monitor.ingest.content.model_io import finish_reason_in
from monitor.ingest.content.shapes import answer_in, holds_messages
from monitor.ingest.content.tool_results import NO_ERROR

TYPE_KEYS = ("type", "event", "object")
TEXT_KEYS = (
    *("delta", "textDelta", "token", "chunk", "content", "text", "response", "answer", "completion", "message"),
    *("outputText", "generation", "output", "data", "parts", "choices", "candidates", "contentBlockDelta", "kwargs"),
)
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "reasoningContent")
CHUNK_KEYS = frozenset({"delta", "textDelta", "token", "chunk", "contentBlockDelta", "messageStart", "candidates"})
KEPT_KEYS = (*BESIDE_AN_ANSWER, "error", "model", "usage", "usage_metadata", "usageMetadata")
NOT_TEXT_KEYS = frozenset({*TYPE_KEYS, *KEPT_KEYS, *REASONING_KEYS, "id", "role", "status", "finish_reason"})
_CHUNK_TYPE = re.compile(r"delta|chunk|token|stream|text_message|^(?:message|content_block)_st", re.IGNORECASE)
_REASONING_TYPE = re.compile(r"reason|think|thought", re.IGNORECASE)
# These repeat the whole answer, so they count only if no chunk had any text.
_FINAL_TYPE = re.compile(r"done|final|complete|(?<![a-z])end|stop|finish|result", re.IGNORECASE)
_OTHER_TYPE = re.compile(
    r"status|progress|step|meta|ping|heartbeat|start|created|added|usage|error|tool|function|json|signature|audio(?!_tr)"
    r"|source|citation|document|context|suggest|title|debug|^log|^info|session",
    re.IGNORECASE,
)
# Not a tool's error, after which the stream goes on.
_ERROR_TYPE = re.compile(r"(?:(?:run|stream|response|server)[._-]?)?error", re.IGNORECASE)
_TOOL_TYPE = re.compile(r"tool|function|mcp", re.IGNORECASE)
ERROR_TEXT_KEYS = ("message", "errorText", "detail", "data", "content", "text")
UNEXPLAINED_ERROR = "the stream ended in an error"
MAX_DEPTH = 6


@dataclass(slots=True)
class _Stream:
    """What the chunks have held so far."""

    texts: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    finals: list[str] = field(default_factory=list)
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)
    unknown: list[dict[str, Any]] = field(default_factory=list)


def is_chunk(item: Any) -> bool:
    """Return whether a value is plainly one chunk of a stream, by its type or its fields."""
    if type(item) is not dict:
        return False
    kind, choices = first_value(item, *TYPE_KEYS), item.get("choices")
    if "logprob" in item:  # These spell out the answer a second time, token by token.
        return "token" in item
    if isinstance(kind, str) and " " not in kind and _CHUNK_TYPE.search(kind) and not item.keys().isdisjoint(TEXT_KEYS):
        return kind != "chunk" or item.keys().isdisjoint(("score", "metadata", "source"))  # Or a retrieved passage.
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        return "delta" in choices[0]
    if item.get("done") is False:  # Ollama, and not a list of tasks.
        return "response" in item or "message" in item
    held = first_value(item, *CHUNK_KEYS)
    return "candidates" in item or (isinstance(held, str | dict) and item.keys() <= {*CHUNK_KEYS, "index", *TYPE_KEYS})


def join_chunks(chunks: list[Any]) -> Any:
    """Return the chunks' text, or an assistant's message if they also hold reasoning, tool calls, sources or usage.

    Other frames are dropped, since they may hold split text that the scrubber would not recognise.
    """
    stream = _Stream()
    for chunk in chunks:
        _add(stream, chunk)
    text = _joined(stream.texts) or "".join(stream.finals[-1:]) or _unknown_text(stream.unknown)
    message = {"reasoning_content": "".join(stream.reasoning), **stream.kept}
    message["tool_calls"] = [call | {"arguments": "".join(call["arguments"])} for call in stream.calls.values()]
    message = {key: value for key, value in message.items() if value}
    return text if text and not message else {"role": "assistant", "content": text or None} | message


def stream_error(message: dict[str, Any]) -> str | None:
    """Return the type and text of the error in a message that `join_chunks` made, or None if it has none."""
    error = message.get("error")
    if isinstance(error, dict) and isinstance(text := first_value(error, *ERROR_TEXT_KEYS), str) and text:
        kind = first_value(error, "type", "status", "code")
        return f"{kind}: {text}" if kind else text
    if error is True:
        return UNEXPLAINED_ERROR
    return text_of(error) if error and str(error).lower() not in NO_ERROR else None


def _error_in_frame(chunk: dict[str, Any]) -> Any:
    """Return what a frame says went wrong, if its type is that of an error."""
    if len(chunk) == 1 and (name := next(iter(chunk))).endswith("Exception"):  # Bedrock.
        return chunk[name] | {"type": name} if isinstance(chunk[name], dict) else name
    for key in ("type", "event"):
        if type(kind := chunk.get(key)) is str and _ERROR_TYPE.fullmatch(kind):
            return first_value(chunk, "error", *ERROR_TEXT_KEYS) or UNEXPLAINED_ERROR
    return None


def _add(stream: _Stream, chunk: Any) -> None:
    if isinstance(chunk, str):
        stream.texts.append(chunk)
    if not isinstance(chunk, dict):
        return
    kind = str(first_value(chunk, *TYPE_KEYS) or "")
    if "error" in chunk and _TOOL_TYPE.search(kind):
        chunk = chunk | {"error": None}
    for holder in (chunk.get("response"), chunk.get("message"), chunk):
        _keep_details(stream, holder)
    if error := _error_in_frame(chunk):
        stream.kept["error"] = error
        return
    _add_tool_calls(stream, chunk)
    texts: list[str] = []
    _collect(chunk, texts, stream.reasoning, 0)
    if kind in KEPT_KEYS:
        stream.kept.setdefault(kind, first_value(chunk, "data", "content", "message"))
    elif _REASONING_TYPE.search(kind):
        stream.reasoning += [] if _FINAL_TYPE.search(kind) else texts
    elif _OTHER_TYPE.search(kind):
        pass
    elif _FINAL_TYPE.search(kind):
        stream.finals += ["".join(texts)] if any(texts) else []
    elif texts:
        stream.texts += texts
    else:
        stream.unknown.append(chunk)


def _keep_details(stream: _Stream, holder: Any) -> None:
    if not isinstance(holder, dict):
        return
    for key in KEPT_KEYS:
        if value := holder.get(key):
            earlier = stream.kept.get(key)
            stream.kept[key] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
    if reason := finish_reason_in(holder) or finish_reason_in(first_value(holder, "delta", "messageStop")):
        stream.kept["finish_reason"] = reason


def _collect(value: Any, texts: list[str], reasoning: list[str], depth: int) -> None:
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, list) and depth < MAX_DEPTH:
        for item in value:
            _collect(item, texts, reasoning, depth + 1)
    elif isinstance(value, dict) and depth < MAX_DEPTH:
        if depth and value.get("index") and "delta" in value and "choices" not in value and "finish_reason" in value:
            return  # A second choice.
        if thought := first_value(value, *REASONING_KEYS):
            _collect(thought, reasoning, reasoning, depth + 1)
        is_thought = value.get("thought") is True or (depth and _REASONING_TYPE.search(str(value.get("type"))))
        _collect(first_value(value, *TEXT_KEYS), reasoning if is_thought else texts, reasoning, depth + 1)


def _add_tool_calls(stream: _Stream, chunk: dict[str, Any]) -> None:
    """Gather the fragments of tool calls in the shapes of OpenAI and Anthropic."""
    choices = chunk.get("choices")
    holder = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else chunk
    delta = delta if isinstance(delta := holder.get("delta"), dict) else {}
    fragments = listed if isinstance(listed := delta.get("tool_calls"), list) else []
    if isinstance(block := chunk.get("content_block"), dict) and block.get("type") == "tool_use":
        fragments = [block | {"index": chunk.get("index")}]
    elif "partial_json" in delta:
        fragments = [{"index": chunk.get("index"), "arguments": delta["partial_json"]}]
    for fragment in (fragment for fragment in fragments if isinstance(fragment, dict)):
        fields = fragment | function if isinstance(function := fragment.get("function"), dict) else fragment
        call = stream.calls.setdefault(str(fields.get("index")), {"arguments": []})
        call |= {key: fields[key] for key in ("id", "name") if fields.get(key)}
        call["arguments"].append(str(fields.get("arguments") or ""))


def _unknown_text(chunks: list[dict[str, Any]]) -> str:
    """Return the text of frames in an unknown shape: a graph's last message, or the field that varies most."""
    if answer := next(filter(None, (answer_in(chunk) for chunk in reversed(chunks) if holds_messages(chunk))), None):
        return answer
    fields = [pair for chunk in chunks for pair in _string_fields(chunk, "", 0)]
    counts = Counter(path for path, _ in sorted(set(fields)))
    return _joined([text for best, _ in counts.most_common(1) for path, text in fields if path == best])


def _string_fields(value: dict[str, Any], path: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, item in value.items():
        if key in NOT_TEXT_KEYS or key.lower().endswith(("id", "_at", "time", "timestamp")):
            continue
        if isinstance(item, str):
            yield f"{path}.{key}", item
        elif isinstance(item, dict) and depth < MAX_DEPTH:
            yield from _string_fields(item, f"{path}.{key}", depth + 1)


def _joined(texts: list[str]) -> str:
    """Join texts, unless each repeats all before it. A last one that repeats the whole counts once."""
    texts = [text for text in texts if text]
    is_growing = len(texts) > 1 and len(texts[-1]) > len(texts[0]) and all(b.startswith(a) for a, b in pairwise(texts))
    if is_growing or (len(texts) > 2 and texts[-1] == "".join(texts[:-1])):
        return texts[-1]
    return "".join(texts)
