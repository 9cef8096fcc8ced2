"""OpenInference attributes."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from judges import Document, Message, ToolCall
from monitor.core.json_values import id_of, number_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.documents import source_in
from monitor.ingest.content.messages import first_value, role_of, text_of, text_of_pieces
from monitor.ingest.content.model_io import request_messages
from monitor.ingest.content.shapes import indexed
from monitor.turns.conventions.span_data import ModelCall, SpanData

KINDS = {"LLM": "model", "TOOL": "tool", "RETRIEVER": "retrieval", "RERANKER": "retrieval", "AGENT": "agent"}
# Their input and output are never a user's message and its answer.
AUXILIARY_KINDS = ("EMBEDDING", "GUARDRAIL", "EVALUATOR", "PROMPT")
# What the client sends in place of content that it was told to hide.
HIDDEN = "__REDACTED__"
LONGEST_CACHED = 4000


def read(span: Part) -> SpanData:
    """Read a span in the OpenInference convention."""
    if HIDDEN in (span.attributes.get("input.value"), span.attributes.get("output.value")):
        span = replace(span, attributes={key: value for key, value in span.attributes.items() if value != HIDDEN})
    attributes, get = span.attributes, span.attributes.get
    is_call = "llm.model_name" in attributes or "llm.output_messages.0.message.role" in attributes
    named = str(get("openinference.span.kind", "LLM" if is_call else "")).upper()
    kind = "auxiliary" if named in AUXILIARY_KINDS else KINDS.get(named, "other")
    data = SpanData(span, kind, get("input.value"), get("output.value"))
    if kind == "model" and "._prepare_chat" in span.name:
        data.kind = "auxiliary"  # LlamaIndex marks the building of a request as a call too.
    elif kind == "model":
        data.call = _call(attributes)
    elif kind == "tool" and ("(merged" in span.name or ("tool.name" not in attributes and span.name[:7] == "handoff")):
        data.kind = "auxiliary"  # Other spans, or the model's own call to `transfer_to_…`, already record it.
    elif kind == "retrieval":
        listed = indexed(attributes, "reranker.output_documents" if named == "RERANKER" else "retrieval.documents")
        data.documents = [_document(flat) for flat in listed]
    return data


def _call(attributes: dict[str, Any]) -> ModelCall:
    return ModelCall(
        lambda: _messages(attributes, "llm.input_messages") or _prompts(attributes),
        _messages(attributes, "llm.output_messages", "assistant"),
        model=id_of(attributes.get("llm.model_name")),
        provider=id_of(first_value(attributes, "llm.provider", "llm.system")),
        finish_reason=id_of(attributes.get("llm.finish_reason")),
    )


def _prompts(attributes: dict[str, Any]) -> list[Message]:
    prompts = parse_nested_json(attributes.get("llm.prompts"))
    return request_messages(prompts[0]) if isinstance(prompts, list) and prompts else []


def _messages(attributes: dict[str, Any], prefix: str, role: str = "user") -> list[Message]:
    messages = []
    for flat in indexed(attributes, prefix):
        speaker, said = flat.get("message.role"), flat.get("message.content")
        if len(flat) == 2 and type(speaker) is type(said) is str:
            make = _cached_plain_message if len(said) <= LONGEST_CACHED else _plain_message
            messages.append(make(speaker or role, said))
            continue
        try:
            is_short_text = sum(map(str.__len__, flat.values())) <= LONGEST_CACHED
        except TypeError:
            is_short_text = False
        messages.append(_cached_message(role, *flat.items()) if is_short_text else _message(flat, role))
    return messages


def _plain_message(role: str, content: str) -> Message:
    return Message(role=role_of(role), content=text_of(content))


_cached_plain_message = lru_cache(maxsize=2048)(_plain_message)


@lru_cache(maxsize=1024)
def _cached_message(role: str, *items: tuple[str, str]) -> Message:
    """Cached, since each turn of a session repeats the messages of the one before."""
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
    id_ = id_of(id_) or source_in(flat.get("document.metadata"))
    return Document(id=id_, content=text_of(content), score=number_of(score))
