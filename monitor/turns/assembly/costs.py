"""What model calls cost, from the price list inside the genai-prices package."""

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from monitor.turns.conventions.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

LONGEST_MODEL_NAME = 200


def cost_usd(usage: Usage, model: str | None, provider: str | None, time: datetime) -> float | None:
    """Return a call's cost: the client's figure, else the list price at that time, else None.

    The package's own arithmetic validates its prices on every call, which takes longer than assembling a turn.
    """
    if usage.cost_usd is not None:
        return usage.cost_usd
    if not model or len(model) > LONGEST_MODEL_NAME or (usage.input is None and usage.output is None):
        return None
    if (listed := _find(model, provider and provider[:LONGEST_MODEL_NAME])) is None:
        return None
    prices, asked = vars(listed.get_prices(time)), usage.input or 0
    if prices.get("input_mtok") is None and prices.get("output_mtok") is None:
        return None
    read = min(asked, usage.cache_read or 0) if prices.get("cache_read_mtok") is not None else 0
    written = min(asked - read, usage.cache_write or 0) if prices.get("cache_write_mtok") is not None else 0
    tokens = {"input": asked - read - written, "cache_read": read, "cache_write": written, "output": usage.output or 0}
    per_million = sum(count * _rate(prices.get(f"{name}_mtok"), asked) for name, count in tokens.items())
    return per_million / 1e6 + _rate(prices.get("requests_kcount"), asked) / 1000


def _rate(price: Any, input_tokens: int) -> float:
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    return float(price or 0)


@lru_cache(maxsize=1000)
def _find(model: str, provider: str | None) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price  # Its price list takes a while to load.

    maker, _, bare = model.rpartition("/")
    # Vercel names a provider's API as `openai.chat`, and gateways name a model as `openai/gpt-4o`.
    providers = (provider, provider.partition(".")[0]) if provider else ()
    for name, provider_id in [*((model, p) for p in providers), (bare, maker or None), (bare, None)]:
        try:
            return calc_price(Usage(input_tokens=1), name, provider_id=provider_id).model
        except LookupError:
            continue
    return None
