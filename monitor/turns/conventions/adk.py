"""Google's Agent Development Kit 1. Version 2 follows the GenAI convention."""

from typing import Any

from monitor.core.json_values import parse_nested_json
from monitor.core.part import Part
from monitor.turns.conventions import genai
from monitor.turns.conventions.span_data import SpanData


def read(span: Part) -> SpanData:
    """Read a span that has the kit's `gcp.vertex.agent` attributes."""

    def get(name: str) -> Any:
        # It writes an empty object for content that it was told to leave out.
        return parse_nested_json(span.attributes.get(f"gcp.vertex.agent.{name}")) or None

    data = genai.read(span)
    if data.kind == "tool" and (span.attributes.get("gen_ai.tool.name") == "(merged tools)" or "(merged" in span.name):
        return SpanData(span, "auxiliary")  # It sums up parallel calls, each of which has its own span.
    if data.kind == "tool" or get("tool_call_args") or get("tool_response"):
        return SpanData(span, "tool", get("tool_call_args") or data.input, get("tool_response") or data.output)
    if get("llm_request") or get("llm_response"):
        data.kind, data.input, data.output = "model", get("llm_request"), get("llm_response")
    return data
