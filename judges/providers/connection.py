"""Builds the pydantic-ai model for an endpoint, with its SDK's own retries off."""

import inspect
import os
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings

from judges.endpoint import ModelEndpoint
from judges.errors import ModelError
from judges.providers.size_limit import LARGEST_REPLY, limit_boto_client, limited_http_client

OWN_HEADERS = {"x-turnwatch-judge": "1"}
OWN_EXTRAS = {"bedrock": "bedrock", "google": "google", "google-cloud": "google"}
# People paste the whole address of a call, as Azure's portal shows it.
CALL_PATH = re.compile(r"/(chat/completions|responses)/?$|/$")
AZURE_HOST = re.compile(r"\.azure\.(com|us|cn)$")
NO_KEY = "none"
"""Stands in for the key of a server that needs none. SDKs would otherwise send the provider's, from the environment."""


@dataclass(frozen=True, slots=True)
class ProviderConnection:
    """A model that is ready to call (`sdk_model`), and the `settings` that each of its requests must carry."""

    sdk_model: SdkModel
    settings: ModelSettings


def open_connection(
    model: ModelEndpoint, closing: AsyncExitStack, *, api: str | None = None, size_limit: int = LARGEST_REPLY
) -> ProviderConnection:
    """Connect to a model. Raises an `unavailable` ModelError that says what is missing.

    Args:
        model: The endpoint.
        closing: Takes the clean-up of whatever is opened.
        api: pydantic-ai's name for the API to use, if not the provider's usual one.
        size_limit: The most bytes read of any response.
    """
    # Our own deadline comes first, so that a slow reply is reported as a time-out.
    http = limited_http_client(model.timeout_seconds + 1, size_limit)
    closing.push_async_callback(http.aclose)
    # To pydantic-ai `openai:` is the Responses API, which most compatible servers lack.
    api = api or ("openai-chat" if model.provider == "openai" else model.provider)
    try:
        provider, settings = _provider(model, http, closing, size_limit)
        return ProviderConnection(infer_model(f"{api}:{model.name}", lambda _: provider), settings)
    except ImportError:
        extra = OWN_EXTRAS.get(model.provider)
        package = f"turnwatch[{extra}]" if extra else f"pydantic-ai-slim[{model.provider}]"
        raise ModelError(f"its SDK is not installed; run: pip install '{package}'", "unavailable") from None
    except UserError as error:
        # pydantic-ai names the variable to set, among advice about its own classes.
        variables = " and ".join(dict.fromkeys(re.findall(r"`([A-Z]+_[A-Z_]+)`", str(error))))
        advice = "set its api_key or base_url" + (f", or {variables}" if variables else "")
        raise ModelError(f"the model lacks a key or an address; {advice}", "unavailable") from None


def _provider(
    model: ModelEndpoint, http: httpx2.AsyncClient, closing: AsyncExitStack, size_limit: int
) -> tuple[Provider[Any], ModelSettings]:
    provider_class: Any = infer_provider_class(model.provider)
    headers = OWN_HEADERS | dict(model.headers)
    options: dict[str, Any] = {"http_client": http, "default_headers": headers, "max_retries": 0}
    options["timeout"] = model.timeout_seconds + 1
    accepted = inspect.signature(provider_class.__init__).parameters

    if model.provider == "bedrock":
        client, key_header = _bedrock_client(model, size_limit)
        closing.callback(client.close)
        return provider_class(bedrock_client=client), ModelSettings(extra_headers=key_header | headers)
    if model.provider == "anthropic":
        from anthropic import AsyncAnthropic

        url, query = _split_query(model.base_url)
        # This client adds `/v1` itself, where OpenAI's wants it given.
        options |= {"base_url": url and url.removesuffix("/v1"), "default_query": query}
        return provider_class(anthropic_client=AsyncAnthropic(api_key=_key(model, "ANTHROPIC"), **options)), {}
    is_azure = model.provider.startswith("azure") or "api-version" in _split_query(model.base_url)[1]
    if is_azure and "openai_client" in accepted:
        return provider_class(openai_client=_azure_client(model, options)), {}
    if model.provider.startswith("openai") or (model.base_url and "openai_client" in accepted):
        from openai import AsyncOpenAI

        url, query = _split_query(model.base_url)
        client = AsyncOpenAI(base_url=url, default_query=query, api_key=_key(model, "OPENAI"), **options)
        return provider_class(openai_client=client), {}

    if model.base_url and "base_url" not in accepted:
        raise ModelError(f"'{model.provider}:' takes no base_url; use 'openai:' for a compatible server", "unavailable")
    # A Vertex project means that Google's own credentials are wanted.
    key = model.api_key or (NO_KEY if model.base_url and not model.project else None)
    given = {"api_key": key, "base_url": model.base_url, "project": model.project, "location": model.region}
    # The SDKs that are built on the older httpx cannot take our client.
    given_client = {"http_client": http} if "openai_client" in accepted or model.provider in OWN_EXTRAS else {}
    provider = provider_class(**{name: v for name, v in given.items() if v and name in accepted}, **given_client)
    closing.push_async_exit(provider)
    return provider, ModelSettings(extra_headers=headers, max_retries=0)


def _key(model: ModelEndpoint, prefix: str, *, is_providers_own_server: bool = False) -> str:
    """Return the API key to use. The provider's key from the environment is never sent to another server unasked."""
    variable = f"{prefix}_API_KEY"
    from_environment = os.environ.get(variable) if is_providers_own_server or not model.base_url else None
    if key := model.api_key or from_environment or (model.base_url and NO_KEY):
        return key
    raise ModelError(f"the model has no key; set its api_key, or {variable}", "unavailable")


def _split_query(url: str | None) -> tuple[str | None, dict[str, str]]:
    """Split a base URL into its address and query parameters, since SDKs append a call's path to the whole URL."""
    address, _, query = (url or "").partition("?")
    return CALL_PATH.sub("", address) or None, dict(parse_qsl(query))


def _azure_client(model: ModelEndpoint, options: dict[str, Any]) -> Any:
    from openai import AsyncAzureOpenAI, AsyncOpenAI

    url, query = _split_query(model.base_url or os.environ.get("AZURE_OPENAI_ENDPOINT"))
    if not url:
        raise ModelError("set the model's base_url to its Azure endpoint, or AZURE_OPENAI_ENDPOINT", "unavailable")
    key = _key(model, "AZURE_OPENAI", is_providers_own_server=bool(AZURE_HOST.search(urlsplit(url).hostname or "")))
    version = model.api_version or query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    if not urlsplit(url).path:
        url += "/openai"
    if not version and "/deployments/" in url:
        raise ModelError("the address of an Azure deployment needs the model's api_version", "unavailable")
    if not version or url.endswith("/v1"):
        options["default_headers"] = {"api-key": key} | options["default_headers"]
        return AsyncOpenAI(base_url=url.removesuffix("/v1") + "/v1", default_query=query, api_key=key, **options)
    return AsyncAzureOpenAI(base_url=url, api_version=version, default_query=query, api_key=key, **options)


def _bedrock_client(model: ModelEndpoint, size_limit: int) -> tuple[Any, dict[str, str]]:
    """Return the boto3 client, and the header that carries a Bedrock API key in place of a signature."""
    import boto3  # type: ignore[import-untyped]
    from botocore import UNSIGNED  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]
    from botocore.exceptions import BotoCoreError, NoRegionError  # type: ignore[import-untyped]

    config = Config(
        retries={"total_max_attempts": 1},
        read_timeout=model.timeout_seconds + 1,
        max_pool_connections=model.concurrency,
        signature_version=UNSIGNED if model.api_key else None,
    )
    try:
        session = boto3.Session(region_name=model.region or os.environ.get("AWS_REGION"))
        client = session.client("bedrock-runtime", endpoint_url=model.base_url, config=config)
    except NoRegionError:
        raise ModelError("set the model's region, or AWS_REGION", "unavailable") from None
    except BotoCoreError as error:
        raise ModelError(f"AWS's settings cannot be used ({type(error).__name__})", "unavailable") from None
    limit_boto_client(client, size_limit)
    return client, {"Authorization": f"Bearer {model.api_key}"} if model.api_key else {}
