"""Langfuse's observation attributes."""

from typing import Any

from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.turns.conventions import genai
from monitor.turns.conventions.span_data import ModelCall, SpanData

KINDS = {"generation": "model", "tool": "tool", "retriever": "retrieval", "agent": "agent"} | dict.fromkeys(
    ("embedding", "guardrail", "evaluator", "event"), "auxiliary"
)


def read(span: Part) -> SpanData:
    """Read a span of Langfuse's SDKs, or an observation from its server."""
    attributes, get = span.attributes, span.attributes.get
    # An observation that came to Langfuse over OTLP keeps the attributes of its own convention.
    data = genai.read(span) if "gen_ai.operation.name" in attributes or "gen_ai.tool.name" in attributes else None
    if data is None or data.kind == "other":
        data = SpanData(span, kind_of(attributes))
    data.input, data.output = (
        get("langfuse.observation.input", data.input),
        get("langfuse.observation.output", data.output),
    )
    if data.kind == "model" and data.call is None:
        data.call = ModelCall(
            finish_reason=id_of(parse_nested_json(get("langfuse.observation.metadata.finish_reason")))
        )
    return data


def kind_of(attributes: dict[str, Any]) -> str:
    """Return the kind of step that an observation's type stands for."""
    model = id_of(attributes.get("langfuse.observation.model.name"))
    if model and "embed" in model:
        return "auxiliary"
    return KINDS.get(str(attributes.get("langfuse.observation.type") or (model and "generation")).lower(), "other")
