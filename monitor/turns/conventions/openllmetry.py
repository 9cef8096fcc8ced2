"""OpenLLMetry's decorators, and its model calls from before it took up the GenAI convention. LiteLLM uses both."""

from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import messages_of
from monitor.ingest.content.shapes import indexed
from monitor.turns.conventions import genai
from monitor.turns.conventions.span_data import SpanData

KINDS = {"tool": "tool", "workflow": "agent", "agent": "agent"}


def read_step(span: Part) -> SpanData:
    """Read a span that has `traceloop.span.kind`."""
    get = span.attributes.get
    kind = KINDS.get(str(get("traceloop.span.kind")), "other")
    if "vector_db_retrieve" in (get("gen_ai.operation.name"), span.name.partition(" ")[0]):
        kind = "retrieval"
    return SpanData(span, kind, get("traceloop.entity.input"), get("traceloop.entity.output"))


def read_call(span: Part) -> SpanData:
    """Read a model call whose messages may be flattened into `gen_ai.prompt.N` and `gen_ai.completion.N`."""
    attributes = span.attributes
    if attributes.get("llm.request.type") in ("embedding", "aembedding", "rerank", "arerank"):
        return SpanData(span, "auxiliary")
    call = genai.model_call_in(span, attributes)
    if "gen_ai.input.messages" not in attributes:
        read_events = call.read_request
        call.read_request = lambda: _messages(attributes, "gen_ai.prompt", "user") or read_events()
    flattened = _messages(attributes, "gen_ai.completion", "assistant")
    if any(message.content or message.tool_calls for message in flattened) or not call.reply:
        # LiteLLM has a reply's text in the newer form, and its tool calls only here.
        call.reply = flattened if any(m.content for m in flattened) or not call.reply_text else flattened + call.reply
    call.finish_reason = id_of(attributes.get("gen_ai.completion.0.finish_reason")) or call.finish_reason
    return SpanData(span, "model", call=call)


def _messages(attributes: dict[str, Any], prefix: str, role: str) -> list[Message]:
    raws = [
        flat | {"content": _content(flat.get("content")), "tool_calls": indexed(flat, "tool_calls") or _function(flat)}
        for flat in indexed(attributes, prefix)
        if flat.get("role") != "thinking"  # Anthropic's reasoning comes as a message of its own.
    ]
    return messages_of(raws, role)


def _function(flat: dict[str, Any]) -> list[dict[str, Any]]:
    name = flat.get("function_call.name")
    return [{"name": name, "arguments": flat.get("function_call.arguments")}] if name else []


def _content(content: Any) -> Any:
    """Content of several pieces is written as JSON."""
    is_pieces = isinstance(content, str) and content.startswith("[{") and '"type"' in content
    return parse_nested_json(content) if is_pieces else content
