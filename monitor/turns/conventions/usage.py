"""Token counts and cost, in whichever convention or response a span reports them."""

from dataclasses import dataclass
from typing import Any

from monitor.core.json_values import number_of, parse_nested_json
from monitor.ingest.content.messages import first_value


@dataclass(slots=True)
class Usage:
    """Token counts. Input tokens include those read from a cache and written to it."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost_usd: float | None = None

    @property
    def has_counts(self) -> bool:
        """Whether input or output tokens are known."""
        return self.input is not None or self.output is not None

    def fill_from(self, other: "Usage") -> None:
        """Take the other's figures where these are missing."""
        for name in self.__slots__:
            if getattr(self, name) is None:
                setattr(self, name, getattr(other, name))


# The attributes for each figure, best first.
_NAMES = {
    "input": """gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt ai.usage.inputTokens
        ai.usage.promptTokens llm.usage.prompt_tokens gen_ai.response.prompt_tokens""",
    "output": """gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion
        ai.usage.outputTokens ai.usage.completionTokens llm.usage.completion_tokens
        gen_ai.response.completion_tokens""",
    "cache_read": """gen_ai.usage.cache_read.input_tokens gen_ai.usage.cache_read_input_tokens
        gen_ai.usage.details.cache_read_tokens gen_ai.usage.input_tokens.cached gen_ai.usage.cached_tokens
        llm.token_count.prompt_details.cache_read ai.usage.inputTokenDetails.cacheReadTokens
        ai.usage.cachedInputTokens""",
    "cache_write": """gen_ai.usage.cache_creation.input_tokens gen_ai.usage.cache_write.input_tokens
        gen_ai.usage.cache_creation_input_tokens gen_ai.usage.cache_write_input_tokens
        gen_ai.usage.details.cache_write_tokens llm.token_count.prompt_details.cache_write
        ai.usage.inputTokenDetails.cacheWriteTokens""",
    "total": "gen_ai.usage.total_tokens llm.usage.total_tokens llm.token_count.total ai.usage.totalTokens",
    "cost": "gen_ai.usage.cost operation.cost llm.cost.total gen_ai.cost.total_cost",
}
_FIGURES = {name: (rank, figure) for figure, names in _NAMES.items() for rank, name in enumerate(names.split())}
LANGFUSE_USAGE, LANGFUSE_COST = "langfuse.observation.usage_details", "langfuse.observation.cost_details"
_OBJECTS = (LANGFUSE_USAGE, "mlflow.chat.tokenUsage")
_ALL_NAMES = frozenset({*_FIGURES, *_OBJECTS, LANGFUSE_COST})

_INPUT = ("prompt_tokens", "promptTokens", "input", "input_tokens", "inputTokens")
_INPUT_OF_OTHERS = ("prompt_token_count", "promptTokenCount", "prompt_eval_count")
_OUTPUT = ("completion_tokens", "completionTokens", "output", "output_tokens", "outputTokens")
_OUTPUT_OF_OTHERS = ("candidates_token_count", "candidatesTokenCount", "eval_count")
_CACHE_READ = (
    *("input_cached_tokens", "cache_read_input_tokens", "input_cache_read", "cacheReadInputTokens"),
    *("cached_content_token_count", "cachedContentTokenCount", "prompt_details.cache_read"),
)
_CACHE_WRITE = ("cache_creation_input_tokens", "input_cache_creation", "cacheWriteInputTokens")


def usage_in(attributes: dict[str, Any], response: Any = None) -> Usage:
    """Return a span's usage from its attributes, filled in from the recorded response where they lack a figure."""
    present = sorted(filter(_ALL_NAMES.__contains__, attributes), key=lambda name: _FIGURES.get(name, (0, "")))
    found = {_FIGURES[name][1]: attributes[name] for name in reversed(present) if name in _FIGURES}
    get = found.get
    usage = Usage(count_of(get("input")), count_of(get("output")))
    if len(found) > 2 or "cost" in found or "cache_read" in found:
        usage.cache_read, usage.cache_write = count_of(get("cache_read")), count_of(get("cache_write"))
        usage.cost_usd = cost_of(get("cost"))
    reported = _in_response(response) if isinstance(response, dict) else None
    if reported and usage.input is not None and reported.input == usage.input + _cached(reported):
        usage.input = reported.input  # The client copied a count that leaves the cache out.
    else:
        _add_cache_if_apart(usage, count_of(get("total")))
    if len(found) < len(present):
        for name in _OBJECTS:
            usage.fill_from(_from_object(parse_nested_json(attributes.get(name)), has_buckets=name == LANGFUSE_USAGE))
        if usage.cost_usd is None:
            usage.cost_usd = _total_cost(parse_nested_json(attributes.get(LANGFUSE_COST)))
    if reported:
        usage.fill_from(reported)
    return usage


def _cached(usage: Usage) -> int:
    return (usage.cache_read or 0) + (usage.cache_write or 0)


def _add_cache_if_apart(usage: Usage, total: int | None) -> None:
    """Anthropic and Bedrock count cached tokens beside the input. A part above its whole, or the total, shows it."""
    cached, given = _cached(usage), usage.input
    if cached and given is not None and (cached > given or total == given + cached + (usage.output or 0)):
        usage.input = given + cached


def _in_response(response: dict[str, Any]) -> Usage:
    details = first_value(response, "usage", "usage_metadata", "usageMetadata", "token_usage")
    if isinstance(inner := response.get("llm_output"), dict):
        details = details or first_value(inner, "token_usage", "usage")
    if not isinstance(details, dict):
        return _from_object(response) if "eval_count" in response else Usage()
    usage = _from_object(details)
    is_anthropics = "cache_read_input_tokens" in details and not details.keys() & {"prompt_tokens", "total_tokens"}
    if is_anthropics and usage.input is not None and usage.input == details.get("input_tokens"):
        usage.input += _cached(usage)
    return usage


def _from_object(details: Any, *, has_buckets: bool = False) -> Usage:
    if not isinstance(details, dict):
        return Usage()
    counts = {key: count for key, value in details.items() if (count := count_of(value)) is not None}
    nested = first_value(details, "prompt_tokens_details", "input_tokens_details", "input_token_details")
    cached = count_of(first_value(nested, "cached_tokens", "cache_read")) if isinstance(nested, dict) else None
    usage = Usage(
        first_value(counts, *_INPUT, *_INPUT_OF_OTHERS),
        first_value(counts, *_OUTPUT, *_OUTPUT_OF_OTHERS),
        cached or first_value(counts, *_CACHE_READ),
        first_value(counts, *_CACHE_WRITE),
    )
    if thoughts := first_value(counts, "thoughts_token_count", "thoughtsTokenCount"):
        usage.output = (usage.output or 0) + thoughts
    total = first_value(counts, "total", "total_tokens", "totalTokens")
    # Langfuse's own keys are buckets that do not overlap, unless the total shows that the client made them.
    if has_buckets and "prompt_tokens" not in counts and total != (usage.input or 0) + (usage.output or 0):
        usage.input = _bucket_sum(counts, "input") or usage.input
        usage.output = _bucket_sum(counts, "output") or usage.output
        total = None
    _add_cache_if_apart(usage, total)
    return usage


def _bucket_sum(counts: dict[str, int], direction: str) -> int | None:
    return count_of(sum(count for key, count in counts.items() if direction in key))


def _total_cost(details: Any) -> float | None:
    if not isinstance(details, dict):
        return None
    costs = {key: cost for key, value in details.items() if (cost := cost_of(value)) is not None}
    return costs.get("total", sum(costs.values())) if costs else None


def count_of(value: Any) -> int | None:
    """Return a plausible token count, or None."""
    number = value if type(value) is int or value is None else number_of(value)
    return int(number) if number is not None and 0 <= number < 2**31 else None


def cost_of(value: Any) -> float | None:
    """Return a plausible cost in dollars, or None."""
    number = number_of(value)
    return number if number is not None and 0 <= number < 1e6 else None
