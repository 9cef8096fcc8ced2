"""Builds a request from a prompt, less the optional parts that the server refuses, and reads the response."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from judges.endpoint import SELF_HOSTABLE, ModelEndpoint
from judges.errors import ModelError
from judges.prompt import OWN_CALL_MARK, Prompt, as_json
from judges.providers.connection import ProviderConnection
from judges.providers.faults import FILTERED
from judges.reply import Reply

OPTIONAL_PARTS = {
    "schema": re.compile(r"response_?format|schema|output_?config|structured|json mode"),
    "temperature": re.compile(r"temperature"),
    "max_tokens": re.compile(r"max_?(?:output_?)?tokens"),
    "max_completion_tokens": re.compile(r"max_completion_tokens"),
}
"""The parts of a request that a judge can do without, each with the words in which a server's refusal names it."""

TAKES_OPENAI_EFFORT = (*SELF_HOSTABLE, "azure", "azure-responses", "litellm")
# The most that a provider adds to a prompt, and that one may think beyond its cap. Larger counts are not believed.
MOST_ADDED_INPUT_TOKENS = 5000
MOST_ADDED_OUTPUT_TOKENS = 32_000


@dataclass(frozen=True, slots=True)
class SdkRequest:
    """The arguments of one call to pydantic-ai."""

    messages: list[ModelMessage]
    settings: ModelSettings
    parameters: ModelRequestParameters


def optional_parts(model: ModelEndpoint, connection: ProviderConnection, refused: Collection[str]) -> list[str]:
    """Return the optional parts that a request to `model` on `connection` carries, less those in `refused`."""
    parts = []
    if model.structured_output and connection.sdk_model.profile.get("supports_json_schema_output"):
        parts.append("schema")
    # Anthropic's API no longer takes a temperature, and no model takes one while it reasons.
    if model.provider != "anthropic" and not model.reasoning_effort and "temperature" not in model.settings:
        parts.append("temperature")
    # Ollama silently ignores the newer name of the cap, and OpenAI's reasoning models refuse the older one.
    caps = ["max_tokens", "max_completion_tokens"] if _sends_max_completion_tokens(connection) else ["max_tokens"]
    caps = caps if model.may_be_self_hosted and "api-version" not in (model.base_url or "") else caps[::-1]
    return [part for part in parts if part not in refused] + [cap for cap in caps if cap not in refused][:1]


def build_request(
    model: ModelEndpoint, connection: ProviderConnection, prompt: Prompt, refused: Collection[str]
) -> SdkRequest:
    """Return the request that puts `prompt` to `model` on `connection`, without the optional parts in `refused`."""
    parts, parameters = optional_parts(model, connection, refused), ModelRequestParameters()
    if "schema" in parts:
        shape = OutputObjectDefinition(prompt.schema, name="reply", strict=True)
        parameters = ModelRequestParameters(output_mode="native", output_object=shape)
    settings: dict[str, Any] = dict(connection.settings)
    if isinstance(connection.sdk_model, OpenAIResponsesModel):
        settings["openai_store"] = False  # This API keeps conversations unless told not to.
    if "temperature" in parts:
        settings["temperature"] = 0
    if effort := model.reasoning_effort:
        # `thinking` is dropped for a name that pydantic-ai does not know to reason, such as a deployment's.
        is_openai = model.provider in TAKES_OPENAI_EFFORT
        settings |= {"openai_reasoning_effort": effort} if is_openai else {"thinking": effort != "none" and effort}
    settings |= model.settings
    if "max_tokens" in parts and _sends_max_completion_tokens(connection):
        settings["extra_body"] = {"max_tokens": model.max_output_tokens, **settings.get("extra_body", {})}
    elif "max_tokens" in parts or "max_completion_tokens" in parts:
        settings["max_tokens"] = model.max_output_tokens
    message = ModelRequest.user_text_prompt(prompt.material, instructions=f"{OWN_CALL_MARK}\n{prompt.instructions}")
    return SdkRequest([message], cast(ModelSettings, settings), parameters)


def read_response(model: ModelEndpoint, prompt: Prompt, response: ModelResponse) -> Reply:
    """Return the reply in `model`'s `response` to `prompt`. Raises a `filtered` ModelError if it was withheld.

    Token counts that the call cannot have used are left out, so that they cannot spend the budget.
    """
    if response.finish_reason == "content_filter":
        raise ModelError(FILTERED, "filtered", is_billed=bool(response.usage.input_tokens))
    text, usage = response.text or "", response.usage
    # No token is shorter than a byte.
    most_input = prompt_bytes(prompt) + len(as_json(prompt.schema)) + MOST_ADDED_INPUT_TOKENS
    most_output = model.max_output_tokens + MOST_ADDED_OUTPUT_TOKENS
    is_credible = 0 <= usage.input_tokens <= most_input and 0 <= usage.output_tokens <= most_output
    counts = (usage.input_tokens, usage.output_tokens) if is_credible else (0, 0)
    return Reply(text, *counts, cut_off=response.finish_reason == "length")


def prompt_bytes(prompt: Prompt) -> int:
    """Return the size of `prompt` in UTF-8."""
    return len(f"{prompt.instructions}{prompt.material}".encode(errors="replace"))


def _sends_max_completion_tokens(connection: ProviderConnection) -> bool:
    """Return whether pydantic-ai would send the output limit as `max_completion_tokens`, as for Chat Completions."""
    model = connection.sdk_model
    return isinstance(model, OpenAIChatModel) and bool(
        model.profile.get("openai_chat_supports_max_completion_tokens", True)
    )
