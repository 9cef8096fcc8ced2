"""The Vercel AI SDK up to version 6. Later ones follow the GenAI convention."""

from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import call_of, pick, text_of
from monitor.ingest.content.shapes import conversation_in
from monitor.turns.conventions.span_data import Call, SpanData, Usage, count_of, tool_run


def read(span: Part) -> SpanData:
    get = span.attributes.get
    operation = str(get("ai.operationId"))
    answer = pick(span.attributes, "ai.response.text", "ai.response.object")
    if operation.endswith((".doGenerate", ".doStream")):
        return SpanData(span, "model", call=_call(span.attributes, text_of(answer)))
    if operation == "ai.toolCall":
        arguments = pick(span.attributes, "ai.toolCall.args", "ai.toolCall.input")
        result = parse_nested_json(pick(span.attributes, "ai.toolCall.result", "ai.toolCall.output"))
        tool = tool_run(span, get("ai.toolCall.name"), arguments, result, get("ai.toolCall.id"))
        return SpanData(span, "tool", arguments, result, tool=tool)
    return SpanData(span, "aside" if operation.startswith("ai.embed") else "agent", get("ai.prompt"), answer)


def _call(attributes: dict[str, Any], answer: str | None) -> Call:
    def count(*names: str) -> int | None:
        return count_of(pick(attributes, *(f"ai.usage.{name}" for name in names)))

    listed = parse_nested_json(attributes.get("ai.response.toolCalls"))
    calls = tuple(call_of(call) for call in listed if isinstance(call, dict)) if isinstance(listed, list) else ()
    usage = Usage(
        count("inputTokens", "promptTokens"),
        count("outputTokens", "completionTokens"),
        count("inputTokenDetails.cacheReadTokens", "cachedInputTokens"),
        count("inputTokenDetails.cacheWriteTokens"),
    )
    return Call(
        lambda: conversation_in(attributes.get("ai.prompt.messages")),
        [Message(role="assistant", content=answer, tool_calls=calls)] if calls or answer is not None else [],
        usage,
        model=id_of(pick(attributes, "ai.response.model", "ai.model.id")),
        provider=id_of(attributes.get("ai.model.provider")),
        response_id=id_of(attributes.get("ai.response.id")),
        finish_reason=id_of(attributes.get("ai.response.finishReason")),
    )
