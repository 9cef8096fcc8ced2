"""The client for a model: it bounds concurrent calls, gives each a deadline, and retries briefly."""

import asyncio
import os
import time
from typing import Any, Self

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import Model as Client
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from judges.endpoint import ModelEndpoint
from judges.errors import ModelError
from judges.prompt import OWN_CALL_MARK, Prompt
from judges.reply import Reply

# Longer waits are the caller's business: the monitor puts the work back on its queue.
BACK_OFF_SECONDS = (0.25, 1)
BUSY_BACK_OFF_SECONDS = (0.5, 1, 2, 4, 8)
PATIENCE_SECONDS = 30
MAX_TRIES = 10
# What a request may carry, from most to least. A server that rejects one form is offered the next.
WITH_SCHEMA, WITH_SETTINGS, BARE = range(3)

_accepted_form: dict[ModelEndpoint, int] = {}


class ModelClient:
    def __init__(self, model: ModelEndpoint) -> None:
        self.model = model
        self._slots = asyncio.Semaphore(model.concurrency)
        self._quiet_until = 0.0
        self._sdk: Any = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._sdk:
            await self._sdk.close()

    async def reply(self, prompt: Prompt) -> Reply:
        """Raises ModelError. A `Retry-After` holds back every call on this line."""
        async with self._slots:
            back_off, busy_back_off, waited = iter(BACK_OFF_SECONDS), iter(BUSY_BACK_OFF_SECONDS), 0.0
            for tries_left in reversed(range(MAX_TRIES)):
                await self._wait_until_welcome()
                try:
                    return await self._in_accepted_form(prompt)
                except ModelError as error:
                    if error.retry_after is not None:
                        self._quiet_until = max(self._quiet_until, time.monotonic() + error.retry_after)
                    waits = busy_back_off if error.fault == "busy" else back_off
                    wait = next(waits, None) if error.retry_after is None else error.retry_after
                    is_passing = error.retry and error.fault != "timeout"
                    if not is_passing or not tries_left or wait is None or waited + wait > PATIENCE_SECONDS:
                        raise
                waited += wait
                await asyncio.sleep(wait)
        raise AssertionError("the last try returns or raises")

    async def _wait_until_welcome(self) -> None:
        while (wait := self._quiet_until - time.monotonic()) > 0:
            if wait > PATIENCE_SECONDS:
                raise ModelError("the model's server asked for a pause", "unavailable", wait)
            await asyncio.sleep(wait)

    async def _in_accepted_form(self, prompt: Prompt) -> Reply:
        form = _accepted_form.get(self.model, WITH_SCHEMA if self.model.structured_output else WITH_SETTINGS)
        while True:
            try:
                reply = await self._send(prompt, form)
            except ModelError as error:
                if error.fault != "rejected" or form == BARE:
                    raise
                form += 1
            else:
                _accepted_form[self.model] = form
                return reply

    async def _send(self, prompt: Prompt, form: int) -> Reply:
        if self._sdk is None:
            self._sdk, self._client = _open(self.model)
        parameters = ModelRequestParameters()
        if form == WITH_SCHEMA and self._client.profile.get("supports_json_schema_output"):
            shape = OutputObjectDefinition(prompt.schema, name="reply", strict=True)
            parameters = ModelRequestParameters(output_mode="native", output_object=shape)
        settings = ModelSettings(max_tokens=self.model.max_output_tokens)
        if self.model.provider != "anthropic":  # Its API no longer takes one.
            settings["temperature"] = 0
        request = ModelRequest.user_text_prompt(prompt.material, instructions=f"{OWN_CALL_MARK}\n{prompt.instructions}")
        try:
            # The client's own time-out restarts with every byte, so a trickling server would never meet it.
            async with asyncio.timeout(self.model.timeout_seconds):
                response = await model_request(
                    self._client,
                    [request],
                    model_settings=None if form == BARE else settings,
                    model_request_parameters=parameters,
                    instrument=False,
                )
        except TimeoutError:
            raise ModelError(f"the model gave no reply in {self.model.timeout_seconds:g} s", "timeout") from None
        except (exceptions.ModelEmptyResponseError, exceptions.ContentFilterError):
            return Reply("")
        # Anthropic's client does not validate a response, and trips over one of another shape.
        except (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior, TypeError, AttributeError) as error:
            raise _explain(error) from None
        usage = response.usage
        return Reply(response.text or "", usage.input_tokens, usage.output_tokens, response.finish_reason == "length")


def _open(model: ModelEndpoint) -> tuple[Any, Client]:
    variable = f"{model.provider.upper()}_API_KEY"
    # The provider's own key is never sent to another server unasked.
    key = model.api_key or ("none" if model.base_url else os.environ.get(variable))
    if not key:
        raise ModelError(f"the model has no key; set its api_key, or {variable}", "unavailable")
    options: dict[str, Any] = {"base_url": model.base_url, "api_key": key, "max_retries": 0}
    options |= {"timeout": model.timeout_seconds + 1, "default_headers": {"x-turnwatch-judge": "1"}}
    if model.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        # This client adds `/v1` itself, where OpenAI's wants it given.
        options["base_url"] = model.base_url and model.base_url.rstrip("/").removesuffix("/v1")
        anthropic = AsyncAnthropic(**options)
        return anthropic, AnthropicModel(model.name, provider=AnthropicProvider(anthropic_client=anthropic))
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(**options)
    return openai, OpenAIChatModel(model.name, provider=OpenAIProvider(openai_client=openai))


def _explain(error: Exception) -> ModelError:
    status, wait = getattr(error, "status_code", None), getattr(error, "retry_after", None)
    answered = f"the model answered HTTP {status}"
    if isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413:
        return ModelError("the turn is too long for the model; lower its max_input_characters", "too_long")
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelError(f"{answered}: the account's quota is used up", "unavailable", wait)
    if isinstance(error, exceptions.ModelAuthenticationError) or status in (401, 403):
        return ModelError(f"{answered}: check its api_key", "unavailable")
    if isinstance(error, exceptions.ModelNotFoundError) or status in (404, 405):
        return ModelError(f"{answered}: check its name and base_url", "unavailable")
    if status in (400, 415, 422, 501):
        return ModelError(f"{answered}: it rejected the request", "rejected")
    if status in (429, 529):
        return ModelError(f"{answered}: too many calls; lower its concurrency", "busy", wait)
    if status:
        return ModelError(answered, "unavailable" if status == 503 else "failed", wait)
    if isinstance(error, exceptions.ModelConnectionError):
        return ModelError("the model could not be reached", "failed" if error.phase == "read" else "unavailable")
    return ModelError("the server's response was not a model's reply; check base_url", "failed")
