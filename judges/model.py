"""Calls to a judge's model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client


class ModelError(Exception):
    """The model gave no reply. `retry` says whether asking again can help."""

    def __init__(self, message: str, *, retry: bool) -> None:
        super().__init__(message)
        self.retry = retry


@dataclass(frozen=True)
class Model:
    """A model, named `provider:model`. Use one instance within one event loop."""

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120

    @cached_property
    def _client(self) -> "Client":
        # Imported late: these take seconds, and code checks need none of them.
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        key = self.api_key or ("none" if self.base_url else None)
        client = AsyncOpenAI(base_url=self.base_url, api_key=key, timeout=self.timeout, max_retries=0)
        return OpenAIChatModel(self.model.partition(":")[2], provider=OpenAIProvider(openai_client=client))

    async def reply(self, instructions: str, material: str, schema: dict[str, Any]) -> str:
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError, UnexpectedModelBehavior
        from pydantic_ai.messages import ModelRequest
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition

        shape = OutputObjectDefinition(schema, name="verdict", strict=True)
        try:
            response = await model_request(
                self._client,
                [ModelRequest.user_text_prompt(material, instructions=instructions)],
                model_settings={"temperature": 0},
                model_request_parameters=ModelRequestParameters(output_mode="native", output_object=shape),
                instrument=False,
            )
        except ModelHTTPError as error:
            status = error.status_code
            raise ModelError(f"the model answered HTTP {status}", retry=status not in (400, 413, 422)) from error
        except ModelAPIError as error:
            raise ModelError("the model could not be reached", retry=True) from error
        except UnexpectedModelBehavior as error:
            raise ModelError("the model's reply was malformed", retry=False) from error
        return response.text or ""
