"""OpenInference attributes."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from judges import Document, Message, ToolCall
from monitor.core.json_values import id_of, number_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import pick, role_of, text_of, text_of_pieces
from monitor.ingest.content.shapes import conversation_in, documents_in, indexed, reply_in
from monitor.turns.conventions.span_data import Call, SpanData, Usage, cost_of, count_of, tool_run

KINDS = {"LLM": "model", "TOOL": "tool", "RETRIEVER": "retrieval", "RERANKER": "retrieval", "AGENT": "agent"}
# Their input and output are never a user's message and its answer.
SILENT_KINDS = ("EMBEDDING", "GUARDRAIL", "EVALUATOR", "PROMPT")
# What the client sends in place of content that it was told to hide.
HIDDEN = "__REDACTED__"
LONGEST_REMEMBERED = 4000


def read(span: Part) -> SpanData:
    if HIDDEN in (span.attributes.get("input.value"), span.attributes.get("output.value")):
        span = replace(span, attributes={key: value for key, value in span.attributes.items() if value != HIDDEN})
    attributes, get = span.attributes, span.attributes.get
    named = str(get("openinference.span.kind", "LLM" if "llm.model_name" in attributes else "")).upper()
    kind = "aside" if named in SILENT_KINDS else KINDS.get(named, "other")
    reading = SpanData(span, kind, get("input.value"), get("output.value"))
    if kind == "model":
        reading.call = _call(attributes)
    elif kind == "tool" and "tool.name" not in attributes and span.name.startswith("handoff"):
        reading.kind = "aside"  # The model's own call to `transfer_to_…` already records it.
    elif kind == "tool":
        reading.tool = tool_run(span, get("tool.name"), reading.input, reading.output, get("tool.id"))
    elif kind == "retrieval":
        listed = indexed(attributes, "reranker.output_documents" if named == "RERANKER" else "retrieval.documents")
        reading.documents = [_document(flat) for flat in listed] or documents_in(reading.output)
    return reading


def _call(attributes: dict[str, Any]) -> Call:
    get = attributes.get

    def asked() -> list[Message]:
        messages = _messages(attributes, "llm.input_messages")
        # A span keeps 128 attributes by default, and a long history takes more.
        whole = any(message.role == "user" for message in messages) or get("input.value") is None
        return messages if whole else conversation_in(get("input.value"))

    usage = Usage(
        count_of(get("llm.token_count.prompt")),
        count_of(get("llm.token_count.completion")),
        count_of(get("llm.token_count.prompt_details.cache_read")),
        count_of(get("llm.token_count.prompt_details.cache_write")),
        cost_of(get("llm.cost.total")),
    )
    return Call(
        asked,
        _messages(attributes, "llm.output_messages", "assistant") or reply_in(get("output.value")),
        usage,
        model=id_of(get("llm.model_name")),
        provider=id_of(pick(attributes, "llm.provider", "llm.system")),
        finish_reason=id_of(get("llm.finish_reason")),
    )


def _messages(attributes: dict[str, Any], prefix: str, role: str = "user") -> list[Message]:
    return [
        _remembered(role, *flat.items()) if _is_short_text(flat) else _message(flat, role)
        for flat in indexed(attributes, prefix)
    ]


def _is_short_text(flat: dict[str, Any]) -> bool:
    try:
        return len("".join(flat.values())) <= LONGEST_REMEMBERED
    except TypeError:
        return False


@lru_cache(maxsize=2048)
def _remembered(role: str, *items: tuple[str, str]) -> Message:
    """Each turn of a session repeats the messages of the one before."""
    return _message(dict(items), role)


def _message(flat: dict[str, Any], role: str) -> Message:
    get = flat.get
    role, content = role_of(get("message.role") or role), get("message.content")
    pieces = indexed(flat, "message.contents") if content is None else []
    calls = indexed(flat, "message.tool_calls") or [piece for piece in pieces if "tool_call.id" in piece]
    return Message(
        role=role,
        content=text_of_pieces(list(map(_piece, pieces))) if pieces else text_of(content),
        tool_calls=tuple(map(_tool_call, calls)),
        tool_call_id=id_of(get("message.tool_call_id")),
        name=id_of(get("message.name")),
    )


def _tool_call(flat: dict[str, Any]) -> ToolCall:
    name, id_ = id_of(flat.get("tool_call.function.name")), id_of(flat.get("tool_call.id"))
    arguments = parse_nested_json(flat.get("tool_call.function.arguments", {}))  # Empty arguments are left out.
    return ToolCall(name=name or "tool", arguments=arguments, id=id_)


def _piece(flat: dict[str, Any]) -> dict[str, Any]:
    url = flat.get("message_content.image.image.url")
    return {"type": flat.get("message_content.type", "text"), "text": flat.get("message_content.text"), "url": url}


def _document(flat: dict[str, Any]) -> Document:
    id_, content, score = (flat.get(f"document.{key}") for key in ("id", "content", "score"))
    return Document(id=id_of(id_), content=text_of(content), score=number_of(score))
