"""OpenInference attributes."""

from typing import Any

from judges import Document, Message, ToolCall
from monitor.ingest.conventions.reading import Reading, count_of, indexed
from monitor.ingest.messages import error_in, message_of, text_of
from monitor.ingest.part import Part
from monitor.ingest.values import parse_nested_json

KINDS = {"LLM": "model", "TOOL": "tool", "RETRIEVER": "retrieval", "AGENT": "agent"}


def read(part: Part) -> Reading:
    get = part.attributes.get
    tags, metadata = parse_nested_json(get("tag.tags")), parse_nested_json(get("metadata"))
    reading = Reading(
        kind=KINDS.get(str(get("openinference.span.kind")), "other"),
        input=text_of(get("input.value")),
        output=text_of(get("output.value")),
        tags=[str(tag) for tag in tags] if isinstance(tags, list) else [],
        metadata=metadata if isinstance(metadata, dict) else {},
    )
    if reading.kind == "model":
        reading.asked = [_message(flat) for flat in indexed(part.attributes, "llm.input_messages")]
        reading.answered = [_message(flat) for flat in indexed(part.attributes, "llm.output_messages")]
        reading.model, reading.finish_reason = text_of(get("llm.model_name")), text_of(get("llm.finish_reason"))
        reading.input_tokens = count_of(get("llm.token_count.prompt"))
        reading.output_tokens = count_of(get("llm.token_count.completion"))
    elif reading.kind == "tool":
        reading.tool = ToolCall(
            name=text_of(get("tool.name")) or part.name,
            arguments=parse_nested_json(reading.input),
            result=reading.output,
            error=part.error or error_in(reading.output),
        )
    elif reading.kind == "retrieval":
        reading.documents = [
            Document(id=text_of(flat.get("document.id")), content=text_of(flat.get("document.content")))
            for flat in indexed(part.attributes, "retrieval.documents")
        ]
    return reading


def _message(flat: dict[str, Any]) -> Message:
    raw = {name: flat.get(f"message.{name}") for name in ("role", "content", "tool_call_id", "name")}
    if raw["content"] is None:
        pieces = (piece.get("message_content.text") for piece in indexed(flat, "message.contents"))
        raw["content"] = "\n".join(str(piece) for piece in pieces if piece) or None
    raw["tool_calls"] = [
        {"id": call.get("tool_call.id")} | {key: call.get(f"tool_call.function.{key}") for key in ("name", "arguments")}
        for call in indexed(flat, "message.tool_calls")
    ]
    return message_of(raw)
