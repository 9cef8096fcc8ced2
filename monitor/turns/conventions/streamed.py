"""Reads the output that a span recorded as one event for each chunk, and the error that ended a stream."""

import re
from typing import Any

from monitor.core.part import Part
from monitor.ingest.content.messages import first_value
from monitor.ingest.preprocessing.chunks import stream_error

# Series of events that hold something else than what the step wrote.
NOT_OUTPUT = re.compile(
    r"reason|think|thought|input|prompt|request|user|receiv|retriev|document|source|tool|function|audio|usage|count"
    r"|first|start|status|progress",
    re.IGNORECASE,
)
# A stream of one chunk leaves one event, which was not merged. Only its name tells that it is a chunk.
LONE_CHUNK = re.compile(r"(?:chunk|delta|new_token|^token|^gen_ai\.choice|^gen_ai\.content\.completion)$")
LONE_CHUNK_KEYS = ("content", "text", "token", "delta", "chunk", "gen_ai.completion")


def streamed_output(span: Part) -> Any:
    """Return the text or message that a span's chunk events add up to, or None if it has none."""
    lone = None
    for event in reversed(span.events):
        name, attributes = event["name"], event["attributes"]
        if NOT_OUTPUT.search(name):
            continue
        joined = attributes.get("streamed")
        if isinstance(joined, dict) and not any(map(joined.get, ("content", "tool_calls", "error"))):
            continue
        if isinstance(joined, str | dict):
            return joined
        if LONE_CHUNK.search(name) and isinstance(text := first_value(attributes, *LONE_CHUNK_KEYS), str):
            lone = text
    return lone


def error_in_stream(output: Any) -> str | None:
    """Return the error that ended a joined stream, which is a step's output or one of its fields."""
    if type(output) is not dict:
        return None
    for message in (output, *output.values()):
        if type(message) is dict and "error" in message and message.get("role") == "assistant":
            return stream_error(message)
    return None
