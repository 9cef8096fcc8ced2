"""The settings with which a model is called."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

# pydantic-ai's names. They are listed here because importing it takes seconds, and every command reads the settings.
PROVIDERS = (
    *("openai", "openai-chat", "openai-responses", "anthropic", "azure", "azure-responses", "bedrock", "google"),
    *("google-cloud", "openrouter", "ollama", "vllm", "litellm", "alibaba", "cerebras", "cohere", "crusoe", "deepseek"),
    *("fireworks", "groq", "heroku", "huggingface", "mistral", "moonshotai", "nebius", "ovhcloud", "sambanova"),
    *("together", "vercel", "xai", "zai"),
)
PROVIDER_ALIASES = {
    "gemini": "google",
    "google-gla": "google",
    "vertex": "google-cloud",
    "google-vertex": "google-cloud",
}
BATCH_APIS = {
    "openai": "openai-responses",
    "openai-chat": "openai-responses",
    "openai-responses": "openai-responses",
    "anthropic": "anthropic",
}
"""For each provider that takes batches, pydantic-ai's name of the API that they go through."""
# The providers under which self-hosted servers are configured. Any other at a local address is behind a proxy.
SELF_HOSTABLE = ("openai", "openai-chat", "openai-responses", "ollama", "vllm")
LOCAL_HOST_ENDINGS = (".localhost", ".local", ".internal", ".svc", ".lan")
REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
COMMON_SETTINGS = (
    *("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty", "logit_bias"),
    *("stop_sequences", "thinking", "service_tier", "extra_body"),
)
# These change how a call is billed or kept, and not what the model answers.
UNVERSIONED_SETTING = re.compile(r"(\w+_)?(service_tier|store|user|metadata|labels|cache\w*)")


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
    price_as: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    reasoning_effort: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    api_version: str | None = None
    region: str | None = None
    project: str | None = None

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.name:
            raise ValueError(
                "name the model as 'PROVIDER:NAME', such as 'openai:NAME' (also on any compatible server) or "
                f"'anthropic:NAME'. The providers are: {', '.join(PROVIDERS)}."
            )
        if self.reasoning_effort not in (None, *REASONING_EFFORTS):
            raise ValueError(f"reasoning_effort: choose from {', '.join(REASONING_EFFORTS)}")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value):
                raise ValueError(f"headers: '{name}' needs a name and a value of plain ASCII, on one line")
        # pydantic-ai ignores a setting that it does not know, which would hide a slip.
        prefixes = (self.provider.partition("-")[0] + "_", "openai_")
        for name in self.settings:
            if name not in COMMON_SETTINGS and not name.startswith(prefixes):
                raise ValueError(
                    f"settings: unknown setting '{name}'. Use {', '.join(COMMON_SETTINGS)}, or one of pydantic-ai's "
                    f"that starts with '{prefixes[0]}'. 'reasoning_effort' and 'max_output_tokens' go beside 'model'."
                )

    @property
    def provider(self) -> str:
        """The provider, by pydantic-ai's name for it."""
        given = self.model.partition(":")[0]
        return PROVIDER_ALIASES.get(given, given)

    @property
    def name(self) -> str:
        """The model's name at its provider. On Azure, it is the deployment's."""
        return self.model.partition(":")[2]

    @property
    def identity(self) -> str:
        """What goes into a judge's version: the model's name, and any settings that change its answers."""
        given = {name: value for name, value in self.settings.items() if not UNVERSIONED_SETTING.fullmatch(name)}
        given |= {"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {}
        return f"{self.model} {json.dumps(given, sort_keys=True, default=str)}" if given else self.model

    @property
    def may_be_self_hosted(self) -> bool:
        """Whether it may be a server of the user's own, such as Ollama, vLLM or llama.cpp."""
        return self.provider in SELF_HOSTABLE and bool(self.base_url or not self.provider.startswith("openai"))

    @property
    def is_local(self) -> bool:
        """Whether it is a self-hosted server on this machine or a private network."""
        host = urlsplit(self.base_url or "//localhost").hostname or ""
        try:
            return self.may_be_self_hosted and not ip_address(host).is_global
        except ValueError:
            return self.may_be_self_hosted and ("." not in host or host.endswith(LOCAL_HOST_ENDINGS))
