"""OpenLLMetry's decorators, and its model calls from before it took up the GenAI convention."""

from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import messages_of
from monitor.ingest.content.shapes import indexed
from monitor.turns.conventions import genai
from monitor.turns.conventions.span_data import SpanData, tool_run

KINDS = {"tool": "tool", "workflow": "agent", "agent": "agent"}


def read_step(span: Part) -> SpanData:
    get = span.attributes.get
    kind = KINDS.get(str(get("traceloop.span.kind")), "other")
    reading = SpanData(span, kind, get("traceloop.entity.input"), get("traceloop.entity.output"))
    if kind == "tool":
        reading.tool = tool_run(span, get("traceloop.entity.name"), reading.input, reading.output)
    return reading


def read_call(span: Part) -> SpanData:
    attributes = span.attributes
    if attributes.get("llm.request.type") in ("embedding", "rerank"):
        return SpanData(span, "aside")
    call = genai.call_in(span, attributes)
    in_newer_form = call.asked
    call.asked = lambda: _messages(attributes, "gen_ai.prompt", "user") or in_newer_form()
    call.answered = _messages(attributes, "gen_ai.completion", "assistant") or call.answered
    call.finish_reason = id_of(attributes.get("gen_ai.completion.0.finish_reason")) or call.finish_reason
    return SpanData(span, "model", call=call)


def _messages(attributes: dict[str, Any], prefix: str, role: str) -> list[Message]:
    raws = [
        flat | {"content": _content(flat.get("content")), "tool_calls": indexed(flat, "tool_calls")}
        for flat in indexed(attributes, prefix)
    ]
    return messages_of(raws, role)


def _content(content: Any) -> Any:
    """Content of several pieces is written as JSON."""
    is_pieces = isinstance(content, str) and content.startswith("[{") and '"type"' in content
    return parse_nested_json(content) if is_pieces else content
