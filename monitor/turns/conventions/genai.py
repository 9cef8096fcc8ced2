"""OpenTelemetry's GenAI convention: in attributes, in one details event, or in an event for each message."""

from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import messages_of, pick, text_of
from monitor.ingest.content.shapes import conversation_in, documents_in, names_in, reply_in
from monitor.turns.conventions.span_data import Call, SpanData, Usage, cost_of, count_of, tool_run

KINDS = {
    **dict.fromkeys(("chat", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    **dict.fromkeys(("embeddings", "create_agent"), "aside"),
    "execute_tool": "tool",
    "retrieval": "retrieval",
}
MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
CHOICE_EVENT = "gen_ai.choice"


def read(span: Part) -> SpanData:
    attributes = span.attributes
    for event in span.events:
        if event["name"].startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = event["attributes"] | attributes
    get = attributes.get
    reading = SpanData(span, _kind(span, attributes))
    reading.input = pick(attributes, "gen_ai.input.messages", "gen_ai.prompt")
    reading.output = pick(attributes, "gen_ai.output.messages", "gen_ai.completion", "final_result")
    if reading.kind == "model":
        reading.call = call_in(span, attributes)
    elif reading.kind == "tool":
        reading.input = pick(attributes, "gen_ai.tool.call.arguments", "tool_arguments")
        reading.output = pick(attributes, "gen_ai.tool.call.result", "tool_response")
        reading.tool = tool_run(
            span, get("gen_ai.tool.name"), reading.input, reading.output, get("gen_ai.tool.call.id")
        )
    elif reading.kind == "retrieval":
        reading.input = get("gen_ai.retrieval.query.text")
        reading.documents = documents_in(get("gen_ai.retrieval.documents"))
    return reading


def _kind(span: Part, attributes: dict[str, Any]) -> str:
    if (operation := attributes.get("gen_ai.operation.name")) is not None:
        return KINDS.get(str(operation), "other")
    if "gen_ai.tool.name" in attributes:
        return "tool"
    has_messages = any(event["name"] in MESSAGE_EVENTS or event["name"] == CHOICE_EVENT for event in span.events)
    return "model" if has_messages or "gen_ai.request.model" in attributes else "other"


def call_in(span: Part, attributes: dict[str, Any]) -> Call:
    get = attributes.get

    def asked() -> list[Message]:
        given = parse_nested_json(pick(attributes, "gen_ai.input.messages", "gen_ai.prompt"))
        messages = conversation_in(given) or messages_of(
            [_message(event) for event in span.events if event["name"] in MESSAGE_EVENTS]
        )
        system = text_of(parse_nested_json(get("gen_ai.system_instructions")))
        is_repeated = messages and messages[0].role == "system" and messages[0].content == system
        return [Message(role="system", content=system), *messages] if system and not is_repeated else messages

    output = parse_nested_json(pick(attributes, "gen_ai.output.messages", "gen_ai.completion"))
    choice = next((_body(event) for event in span.events if event["name"] == CHOICE_EVENT), {})
    if output is None and isinstance(message := parse_nested_json(choice.get("message")), dict):
        output = [{"role": "assistant"} | message]
    if isinstance(output, list) and output and isinstance(output[0], dict):
        choice = choice | output[0]
    reasons = names_in(pick(attributes, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason"))
    return Call(
        asked,
        reply_in(output),
        usage_in(attributes),
        model=id_of(pick(attributes, "gen_ai.response.model", "gen_ai.request.model")),
        provider=id_of(pick(attributes, "gen_ai.provider.name", "gen_ai.system")),
        response_id=id_of(get("gen_ai.response.id")),
        finish_reason=reasons[0] if reasons else id_of(choice.get("finish_reason")),
    )


def usage_in(attributes: dict[str, Any]) -> Usage:
    def count(*names: str) -> int | None:
        return count_of(pick(attributes, *(f"gen_ai.usage.{name}" for name in names)))

    return Usage(
        count("input_tokens", "prompt_tokens"),
        count("output_tokens", "completion_tokens"),
        count("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"),
        count("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
        cost_of(pick(attributes, "gen_ai.usage.cost", "operation.cost")),
    )


def _body(event: dict[str, Any]) -> dict[str, Any]:
    """A log record has the message in its body, and a span event in its attributes."""
    attributes: dict[str, Any] = event["attributes"]
    body = parse_nested_json(pick(attributes, "body", "gen_ai.event.content"))
    return body if isinstance(body, dict) else attributes


def _message(event: dict[str, Any]) -> dict[str, Any]:
    body = _body(event)
    return {"role": MESSAGE_EVENTS[event["name"]], "tool_call_id": body.get("id")} | body
