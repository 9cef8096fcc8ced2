"""Reads a span in its client's convention, and fills the gaps from any other that it also uses."""

from collections.abc import Callable
from typing import Any

from judges import Message
from monitor.core.json_values import id_of
from monitor.core.part import Part
from monitor.ingest.content.documents import documents_in
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import first_value
from monitor.ingest.content.model_io import finish_reason_in, request_messages, response_messages
from monitor.turns.conventions import adk, genai, langfuse, mlflow, openinference, openllmetry, pydantic_ai, vercel
from monitor.turns.conventions.errors import GENERIC_STATUS, error_of
from monitor.turns.conventions.span_data import ModelCall, SpanData
from monitor.turns.conventions.streamed import error_in_stream, streamed_output
from monitor.turns.conventions.tools import tool_call_of
from monitor.turns.conventions.usage import usage_in

# By the attribute that identifies each. GenAI's reader takes the rest, since the others borrow its names.
READERS: dict[str, Callable[[Part], SpanData]] = {
    "openinference.span.kind": openinference.read,
    "ai.operationId": vercel.read,
    "mlflow.spanType": mlflow.read,
    "mlflow.spanInputs": mlflow.read,
    "gcp.vertex.agent.llm_request": adk.read,
    "traceloop.span.kind": openllmetry.read_step,
    "llm.request.type": openllmetry.read_call,
    "gen_ai.prompt.0.content": openllmetry.read_call,
    "gen_ai.completion.0.content": openllmetry.read_call,
    "pydantic_ai.all_messages": pydantic_ai.read,
    "gen_ai.input.messages": genai.read,
    "langfuse.observation.type": langfuse.read,
    "langfuse.observation.input": langfuse.read,
    "llm.input_messages.0.message.role": openinference.read,
    "llm.output_messages.0.message.role": openinference.read,
    "gen_ai.operation.name": genai.read,
    "input.value": openinference.read,
}
# Applications set these by hand on spans of any convention, and Langfuse's server moves content into the first.
INPUTS = ("langfuse.observation.input", "input.value", "lk.user_input")
OUTPUTS = ("langfuse.observation.output", "output.value", "lk.response.text")
MODELS = ("langfuse.observation.model.name", "gen_ai.response.model", "gen_ai.request.model", "llm.model_name")


def read(span: Part) -> SpanData:
    """Return what a span says: its kind, input and output, and any model call, tool call or documents."""
    attributes = span.attributes
    data = READERS.get(next(filter(attributes.__contains__, READERS), ""), genai.read)(span)
    attributes, data.error = data.span.attributes, error_of(span)
    if data.input is None:
        data.input = first_value(attributes, *INPUTS)
    if data.output is None:
        data.output = first_value(attributes, *OUTPUTS)
    if span.events and (streamed := streamed_output(span)) is not None:
        data.output = streamed if data.output is None else data.output
        data.error = data.error or error_in_stream(streamed)
    if type(data.output) is dict and (broke_with := error_in_stream(data.output)):
        data.error = broke_with if GENERIC_STATUS.fullmatch(data.error or "") else data.error
    if data.kind == "other" and "langfuse.observation.type" in attributes:
        data.kind = langfuse.kind_of(attributes)
    if data.kind == "model":
        data.call = _completed(data.call or ModelCall(), data)
    elif data.kind == "tool":
        data.tool = tool_call_of(data)
    elif data.kind == "retrieval" and not data.documents:
        data.documents = documents_in(data.output)
    return data


def _completed(call: ModelCall, data: SpanData) -> ModelCall:
    """Fill in a call from its recorded request and response."""
    attributes, response = data.span.attributes, data.output and decode(data.output)
    if data.input is not None:
        read_flattened = call.read_request
        call.read_request = lambda: _whole_request(read_flattened(), data.input)
    call.usage = usage_in(attributes, response)
    call.model = call.model or id_of(first_value(attributes, *MODELS))
    if response is not None:
        if not call.has_content:
            call.reply = response_messages(data.output if isinstance(data.output, str) else response) or call.reply
        if (reason := finish_reason_in(response)) and call.finish_reason in (None, "completed", "incomplete", "stop"):
            call.finish_reason = reason
        if isinstance(response, dict):
            call.model = call.model or id_of(first_value(response, "model", "model_version"))
    call.finish_reason = call.finish_reason or genai.finish_reason_of(attributes)
    return call


def _whole_request(flattened: list[Message], recorded: Any) -> list[Message]:
    """Prefer the recorded request where the flattened messages are incomplete.

    A span keeps 128 attributes by default, and each message takes two or more, so a long history loses its end.
    """
    if not any(message.role == "user" and message.content for message in flattened):
        return request_messages(recorded) or flattened
    if isinstance(listed := decode(recorded), dict):
        listed = first_value(listed, "messages", "input", "contents")
    if isinstance(listed, list) and len(listed) == 1:
        listed = listed[0]
    # The flattened messages may have a system prompt that the list has not.
    count = sum(m.role != "system" and bool(m.content or m.tool_calls) for m in flattened)
    if not isinstance(listed, list) or len(listed) <= count:
        return flattened
    whole = request_messages(recorded)
    is_longer = sum(m.role != "system" and bool(m.content or m.tool_calls) for m in whole) > count
    return whole if is_longer else flattened
