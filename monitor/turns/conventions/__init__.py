"""One reader for each way in which clients name things."""

from collections.abc import Callable

from monitor.core.part import Part
from monitor.turns.conventions import genai, langfuse, openinference, openllmetry, pydantic_ai, vercel
from monitor.turns.conventions.span_data import SpanData

# By the attribute that gives each away. GenAI's reader takes the rest, since the others borrow its names.
READERS: dict[str, Callable[[Part], SpanData]] = {
    "openinference.span.kind": openinference.read,
    "ai.operationId": vercel.read,
    "traceloop.span.kind": openllmetry.read_step,
    "llm.request.type": openllmetry.read_call,
    "gen_ai.prompt.0.content": openllmetry.read_call,
    "pydantic_ai.all_messages": pydantic_ai.read,
    "gen_ai.input.messages": genai.read,
    "langfuse.observation.type": langfuse.read,
    "langfuse.observation.input": langfuse.read,
    "llm.input_messages.0.message.role": openinference.read,
    "gen_ai.operation.name": genai.read,
    "input.value": openinference.read,
}


def read(span: Part) -> SpanData:
    reading = next((reader for mark, reader in READERS.items() if mark in span.attributes), genai.read)(span)
    attributes = reading.span.attributes
    if reading.call is None and reading.input is None and reading.output is None:
        # Applications set these by hand on spans of any convention.
        reading.input = attributes.get("langfuse.observation.input", attributes.get("input.value"))
        reading.output = attributes.get("langfuse.observation.output", attributes.get("output.value"))
    return reading
