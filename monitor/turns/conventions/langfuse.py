"""Langfuse's observation attributes."""

from typing import Any

from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.messages import pick
from monitor.ingest.content.shapes import conversation_in, documents_in, reply_in
from monitor.turns.conventions.span_data import Call, SpanData, Usage, cost_of, count_of, tool_run

KINDS = {"generation": "model", "tool": "tool", "retriever": "retrieval", "agent": "agent"} | dict.fromkeys(
    ("embedding", "guardrail", "evaluator", "event"), "aside"
)
CACHE_READ = ("input_cached_tokens", "cache_read_input_tokens", "input_cache_read")
CACHE_WRITE = ("cache_creation_input_tokens", "input_cache_creation")


def read(span: Part) -> SpanData:
    def get(name: str) -> Any:
        return span.attributes.get(f"langfuse.observation.{name}")

    model = id_of(get("model.name"))
    kind = KINDS.get(str(get("type") or (model and "generation")).lower(), "other")
    reading = SpanData(span, "aside" if model and "embed" in model else kind, get("input"), get("output"))
    if reading.kind == "model":
        usage = _usage(parse_nested_json(get("usage_details")))
        usage.cost_usd = _cost(parse_nested_json(get("cost_details")))
        reason = id_of(parse_nested_json(get("metadata.finish_reason"))) or _finish_reason(reading.output)
        reading.call = Call(lambda: conversation_in(get("input")), reply_in(reading.output), usage, model)
        reading.call.finish_reason = reason
    elif kind == "tool":
        reading.tool = tool_run(span, span.name, reading.input, reading.output)
    elif kind == "retrieval":
        reading.documents = documents_in(reading.output)
    return reading


def _finish_reason(output: Any) -> str | None:
    return id_of(pick(output, "finish_reason", "stop_reason")) if isinstance(output, dict) else None


def _usage(details: Any) -> Usage:
    if not isinstance(details, dict):
        return Usage()
    counts = {key: count for key, value in details.items() if (count := count_of(value)) is not None}
    nested = pick(details, "prompt_tokens_details", "input_tokens_details")
    cached = count_of(nested.get("cached_tokens")) if isinstance(nested, dict) else None
    asked = pick(counts, "prompt_tokens", "promptTokens", "input", "input_tokens")
    answered = pick(counts, "completion_tokens", "completionTokens", "output", "output_tokens")
    # Langfuse's own keys are buckets that do not overlap, unless the total shows that the client made them.
    if "prompt_tokens" not in counts and pick(counts, "total", "total_tokens") != (asked or 0) + (answered or 0):
        asked = _bucket_sum(counts, "input") or asked
        answered = _bucket_sum(counts, "output") or answered
    return Usage(asked, answered, cached or pick(counts, *CACHE_READ), pick(counts, *CACHE_WRITE))


def _bucket_sum(counts: dict[str, int], direction: str) -> int | None:
    return count_of(sum(count for key, count in counts.items() if direction in key))


def _cost(details: Any) -> float | None:
    if not isinstance(details, dict):
        return None
    costs = {key: cost for key, value in details.items() if (cost := cost_of(value)) is not None}
    return costs.get("total", sum(costs.values())) if costs else None
