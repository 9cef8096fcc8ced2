"""MLflow Tracing's attributes, each of which is written as JSON."""

from typing import Any

from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.turns.conventions.span_data import ModelCall, SpanData

KINDS = {
    **dict.fromkeys(("LLM", "CHAT_MODEL"), "model"),
    **dict.fromkeys(("RETRIEVER", "RERANKER"), "retrieval"),
    **dict.fromkeys(("EMBEDDING", "GUARDRAIL", "EVALUATOR", "PARSER", "MEMORY"), "auxiliary"),
    "TOOL": "tool",
    "AGENT": "agent",
}


def read(span: Part) -> SpanData:
    """Read a span that MLflow exported over OTLP."""

    def get(name: str) -> Any:
        value = span.attributes.get(name)
        return None if value == "null" else parse_nested_json(value)

    kind = KINDS.get(str(get("mlflow.spanType")), "other")
    data = SpanData(span, kind, get("mlflow.spanInputs"), get("mlflow.spanOutputs"))
    if kind == "model":
        model = id_of(get("mlflow.llm.model")) or id_of(get("model"))
        data.call = ModelCall(model=model, provider=id_of(get("mlflow.llm.provider")))
    return data
