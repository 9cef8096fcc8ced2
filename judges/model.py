"""A judge's model: where it is, its limits, and its price."""

from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from judges.line import Line

PROVIDERS = ("openai", "anthropic")

Fault = Literal["unavailable", "busy", "failed", "timeout", "too_long", "rejected"]


class ModelError(Exception):
    """The model gave no reply. The message never quotes the request or the response."""

    def __init__(self, message: str, fault: Fault, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after

    @property
    def retry(self) -> bool:
        """Whether asking the same again can help."""
        return self.fault not in ("too_long", "rejected")

    @property
    def is_general(self) -> bool:
        """Whether it holds for every call to the model, and so says nothing of this one."""
        return self.fault in ("unavailable", "busy")


@dataclass(frozen=True)
class Model:
    """A model, named `openai:NAME` (with `base_url`, on any compatible server) or `anthropic:NAME`."""

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout_seconds: float = 60
    concurrency: int = 4
    max_input_characters: int = 24_000
    max_output_tokens: int = 2000
    structured_output: bool = True
    usd_per_million_input_tokens: float | None = None
    usd_per_million_output_tokens: float | None = None

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.name:
            raise ValueError("name the model as 'openai:NAME' (also on any compatible server) or 'anthropic:NAME'")

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    def connect(self) -> AbstractAsyncContextManager["Line"]:
        from judges.line import Line  # The clients take seconds to import, and code checks need none of them.

        return Line(self)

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
