"""The settings with which a model is called."""

from dataclasses import dataclass, field

PROVIDERS = ("openai", "anthropic")


@dataclass(frozen=True)
class ModelEndpoint:
    """Where a model is, its limits and its price. `judges.Model` documents the fields."""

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
