"""A judge's model: how to connect to it, and what its calls cost."""

from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from judges.endpoint import ModelEndpoint

if TYPE_CHECKING:
    from judges.client import ModelClient


@dataclass(frozen=True)
class Model(ModelEndpoint):
    """A model, named `openai:NAME` (with `base_url`, on any compatible server) or `anthropic:NAME`."""

    def connect(self) -> AbstractAsyncContextManager["ModelClient"]:
        """Return a client for this model, to be used with `async with`."""
        from judges.client import ModelClient  # The SDKs take seconds to import, and code checks need none of them.

        return ModelClient(self)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """In dollars, or None when the price is not known."""
        if self.usd_per_million_input_tokens is not None and self.usd_per_million_output_tokens is not None:
            millionths = input_tokens * self.usd_per_million_input_tokens
            return (millionths + output_tokens * self.usd_per_million_output_tokens) / 1e6
        from genai_prices import Usage, calc_price

        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        if self.base_url:
            with suppress(LookupError):
                return float(calc_price(usage, self.name, provider_api_url=self.base_url).total_price)
        with suppress(LookupError):
            return float(calc_price(usage, self.name, provider_id=self.provider).total_price)
        return None
