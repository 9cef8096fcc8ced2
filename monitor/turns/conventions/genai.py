"""OpenTelemetry's GenAI convention: in attributes, in one details event, or in an event for each message."""

from dataclasses import replace
from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.documents import documents_in
from monitor.ingest.content.messages import first_value, is_content_parts, is_message, messages_of, text_of
from monitor.ingest.content.model_io import request_messages, response_messages
from monitor.ingest.content.shapes import names_in
from monitor.turns.conventions.span_data import ModelCall, SpanData

KINDS = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion", "acompletion", "responses"), "model"),
    # Semantic Kernel's names.
    **dict.fromkeys(("chat.completions", "chat.streaming_completions", "text.completions"), "model"),
    **dict.fromkeys(("text.streaming_completions", "text_completions"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    **dict.fromkeys(("embeddings", "create_agent", "stt", "tts"), "auxiliary"),
    **dict.fromkeys(("retrieval", "vector_db_retrieve"), "retrieval"),
    "execute_tool": "tool",
}
MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
CHOICE_EVENT = "gen_ai.choice"
INPUTS = ("gen_ai.input.messages", "gen_ai.prompt")
OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion")


def read(span: Part) -> SpanData:
    """Read a span in the GenAI convention. One that follows no convention is of the kind `other`."""
    attributes = span.attributes
    for event in span.events:
        if event["name"].startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = event["attributes"] | attributes
    get = attributes.get
    data = SpanData(span, _kind(span, attributes))
    if data.kind == "model":
        data.call = model_call_in(span, attributes)
        # Pipecat uses the bare names.
        data.input, data.output = get("input"), first_value(attributes, *OUTPUTS, "output", "output.value")
        data.span = span if attributes is span.attributes else replace(span, attributes=attributes)
    elif data.kind == "tool":
        data.input = first_value(attributes, "gen_ai.tool.call.arguments", "tool_arguments")
        data.output = first_value(attributes, "gen_ai.tool.call.result", "tool_response")
        if span.events and data.output is None:
            given = next((_body(event) for event in span.events if event["name"] in MESSAGE_EVENTS), {})
            data.input = data.input or given.get("content")
            data.output = parse_nested_json(_choice(span).get("message"))
    elif data.kind == "retrieval":
        data.input = get("gen_ai.retrieval.query.text")
        data.documents = documents_in(get("gen_ai.retrieval.documents"))
    else:
        data.input = first_value(attributes, *INPUTS) or None
        data.output = first_value(attributes, *OUTPUTS, "final_result")
        if span.events and data.kind == "agent":
            data.input = data.input or _event_messages(span) or None
            data.output = _chosen_message(_choice(span)) if data.output is None else data.output
    return data


def _kind(span: Part, attributes: dict[str, Any]) -> str:
    operation = attributes.get("gen_ai.operation.name")
    if operation is not None and (kind := KINDS.get(str(operation))):
        return kind
    if operation is None and "gen_ai.tool.name" in attributes:
        return "tool"
    if "event_loop.cycle_id" in attributes:  # Strands repeats the messages on each cycle of its loop.
        return "other"
    has_messages = any(event["name"] in MESSAGE_EVENTS or event["name"] == CHOICE_EVENT for event in span.events)
    return "model" if has_messages or (operation is None and "gen_ai.request.model" in attributes) else "other"


def model_call_in(span: Part, attributes: dict[str, Any]) -> ModelCall:
    """Return the model call that these attributes and the span's events describe."""
    get = attributes.get

    def read_request() -> list[Message]:
        messages = request_messages(first_value(attributes, *INPUTS)) or messages_of(_event_messages(span))
        system = text_of(parse_nested_json(get("gen_ai.system_instructions")))
        is_repeated = messages and messages[0].role == "system" and messages[0].content == system
        return [Message(role="system", content=system), *messages] if system and not is_repeated else messages

    output, choice = first_value(attributes, *OUTPUTS), _choice(span)
    return ModelCall(
        read_request,
        response_messages(_chosen_message(choice) if output is None else output),
        model=id_of(first_value(attributes, "gen_ai.response.model", "gen_ai.request.model")),
        provider=id_of(first_value(attributes, "gen_ai.provider.name", "gen_ai.system")),
        response_id=id_of(get("gen_ai.response.id")),
        finish_reason=finish_reason_of(attributes) or id_of(choice.get("finish_reason")),
    )


def finish_reason_of(attributes: dict[str, Any]) -> str | None:
    """Return the first finish reason that a span's GenAI attributes give."""
    given = first_value(attributes, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason")
    return None if given is None else next(iter(names_in(given)), None)


def _body(event: dict[str, Any]) -> dict[str, Any]:
    """A log record has the message in its body, and a span event in its attributes."""
    attributes: dict[str, Any] = event["attributes"]
    body = parse_nested_json(first_value(attributes, "body", "gen_ai.event.content"))
    return body if isinstance(body, dict) else attributes


def _choice(span: Part) -> dict[str, Any]:
    return next((_body(event) for event in span.events if event["name"] == CHOICE_EVENT), {})


def _chosen_message(choice: dict[str, Any]) -> dict[str, Any] | None:
    given = first_value(choice, "message", "content")
    message = parse_nested_json(given)
    if isinstance(message, dict) and (is_message(message) or message.keys() & {"content", "tool_calls"} or not message):
        return {"role": "assistant"} | message
    if given is None and "tool_calls" not in choice:
        return None
    return {"role": "assistant", "content": _content(given), "tool_calls": choice.get("tool_calls")}


def _content(content: Any) -> Any:
    """An event's attributes hold content parts as JSON. Strands ends plain text with a line break."""
    if not isinstance(content, str):
        return content
    parts = parse_nested_json(content) if content.startswith("[") else None
    return parts if is_content_parts(parts) else content.removesuffix("\n")


def _event_messages(span: Part) -> list[dict[str, Any]]:
    events = [event for event in span.events if event["name"] in MESSAGE_EVENTS]
    # Semantic Kernel numbers its log records, whose clock is too coarse to order them.
    if all(type(event["attributes"].get("CHAT_MESSAGE_INDEX")) is int for event in events):
        events.sort(key=lambda event: event["attributes"]["CHAT_MESSAGE_INDEX"])
    bodies = [(MESSAGE_EVENTS[event["name"]], _body(event)) for event in events]
    return [
        {"role": role, "tool_call_id": body.get("id")} | body | {"content": _content(body.get("content"))}
        for role, body in bodies
    ]
