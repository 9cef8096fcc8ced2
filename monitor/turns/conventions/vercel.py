"""The Vercel AI SDK up to version 6. Later ones follow the GenAI convention."""

from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import call_of, first_value, text_of
from monitor.turns.conventions.span_data import ModelCall, SpanData


def read(span: Part) -> SpanData:
    """Read a span that has `ai.operationId`."""
    attributes = span.attributes
    operation = str(attributes.get("ai.operationId"))
    answer = first_value(attributes, "ai.response.text", "ai.response.object")
    if operation.endswith((".doGenerate", ".doStream")):
        return SpanData(span, "model", attributes.get("ai.prompt.messages"), call=_call(attributes, text_of(answer)))
    if operation == "ai.toolCall":
        arguments = first_value(attributes, "ai.toolCall.args", "ai.toolCall.input")
        result = parse_nested_json(first_value(attributes, "ai.toolCall.result", "ai.toolCall.output"))
        return SpanData(span, "tool", arguments, result)
    kind = "auxiliary" if operation.startswith("ai.embed") else "agent"
    return SpanData(span, kind, attributes.get("ai.prompt"), answer)


def _call(attributes: dict[str, Any], answer: str | None) -> ModelCall:
    listed = parse_nested_json(attributes.get("ai.response.toolCalls"))
    calls = tuple(call_of(call) for call in listed if isinstance(call, dict)) if isinstance(listed, list) else ()
    return ModelCall(
        reply=[Message(role="assistant", content=answer, tool_calls=calls)] if calls or answer is not None else [],
        model=id_of(first_value(attributes, "ai.response.model", "ai.model.id")),
        provider=id_of(attributes.get("ai.model.provider")),
        response_id=id_of(attributes.get("ai.response.id")),
        finish_reason=id_of(attributes.get("ai.response.finishReason")),
    )
