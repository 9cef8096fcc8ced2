"""A judge's model: how to connect to it, and what its calls cost."""

from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from judges.endpoint import PROVIDER_ALIASES, ModelEndpoint

if TYPE_CHECKING:
    from judges.client import ModelClient

# Where the price list's name for a provider is not pydantic-ai's.
PRICE_LIST_PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "azure-responses": "azure",
    "google-cloud": "google",
    "bedrock": "aws",
    "xai": "x-ai",
}


@dataclass(frozen=True)
class Model(ModelEndpoint):
    """A model that judges can ask.

    Args:
        model: `PROVIDER:NAME`, such as `openai:gpt-4.1-mini`, `anthropic:…`, `azure:…`, `bedrock:…` or `google:…`.
        base_url: The server, if not the provider's own. With it, `openai:` is any server with Chat Completions.
        api_key: Without it and without `base_url`, the provider's usual environment variable is read.
        timeout_seconds: The longest that one call may take.
        concurrency: The most calls at once.
        max_input_characters: A longer turn is shortened.
        max_output_tokens: The cap on a reply, thinking included.
        structured_output: Whether to ask for replies under a JSON schema.
        usd_per_million_input_tokens: The price, in place of the built-in list's.
        usd_per_million_output_tokens: Give both prices or neither.
        price_as: The listed model whose price applies, for one behind a deployment's name or a proxy.
        headers: Sent with every request.
        reasoning_effort: How long a reasoning model thinks, such as `low`.
        settings: Further model settings, by pydantic-ai's names.
        api_version: For Azure's classic API. Without it, the v1 API is used.
        region: Bedrock's region, or Vertex's location.
        project: Vertex's Google Cloud project.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.price_as and _listed_cost(self.price_as, None, 0, 0) is None:
            raise ValueError(
                f"price_as: the price list has no '{self.price_as}'. Name a model such as 'openai:gpt-4.1-mini', "
                "or set usd_per_million_input_tokens and usd_per_million_output_tokens."
            )

    def connect(self) -> AbstractAsyncContextManager["ModelClient"]:
        """Return a client for this model, to be used with `async with`."""
        from judges.client import ModelClient  # The SDKs take seconds to import, and code checks need none of them.

        return ModelClient(self)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """Return the price in dollars of a call with these `input_tokens` and `output_tokens`, or None if it has none.

        A local server has none unless it is given one, whatever its model is called.
        """
        if self.usd_per_million_input_tokens is not None and self.usd_per_million_output_tokens is not None:
            millionths = input_tokens * self.usd_per_million_input_tokens
            return (millionths + output_tokens * self.usd_per_million_output_tokens) / 1e6
        if self.price_as:
            return _listed_cost(self.price_as, None, input_tokens, output_tokens)
        return None if self.is_local else _listed_cost(self.model, self.base_url, input_tokens, output_tokens)


def _listed_cost(model: str, base_url: str | None, input_tokens: int, output_tokens: int) -> float | None:
    from genai_prices import Usage, calc_price

    provider, name = model.split(":", 1) if ":" in model else ("", model)
    provider = PROVIDER_ALIASES.get(provider, provider)
    usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    if base_url:
        with suppress(LookupError):
            return float(calc_price(usage, name, provider_api_url=base_url).total_price)
    with suppress(LookupError):
        return float(
            calc_price(usage, name, provider_id=PRICE_LIST_PROVIDERS.get(provider, provider) or None).total_price
        )
    return None
