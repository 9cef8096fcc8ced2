"""OpenAI's and Anthropic's batch APIs, which answer within a day at half price."""

from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from functools import cached_property
from typing import Any, Self

from pydantic import TypeAdapter
from pydantic_ai.exceptions import ModelEmptyResponseError
from pydantic_ai.models.batch import Batch, BatchRequest, BatchResult

from judges.endpoint import BATCH_APIS, ModelEndpoint
from judges.errors import ModelError
from judges.prompt import Prompt
from judges.providers.connection import ProviderConnection, open_connection
from judges.providers.faults import classify
from judges.providers.requests import build_request, read_response
from judges.reply import Reply

LARGEST_RESULTS = 256 * 2**20
_HANDLE = TypeAdapter(Batch)


class BatchClient:
    """Submits prompts to one `model` as a batch, and collects the replies. Use it with `async with`.

    Its methods raise ModelError.
    """

    def __init__(self, model: ModelEndpoint) -> None:
        self._model, self._closing = model, AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def submit(self, prompts: Mapping[str, Prompt]) -> dict[str, Any]:
        """Submit `prompts`, given by ids of letters and digits. Returns a handle, which is JSON and holds no secret."""
        sdk_model = self._connection.sdk_model
        with _classified():
            encoded = [await sdk_model.batch_encode(self._request(id_, prompt)) for id_, prompt in prompts.items()]
            return dict(_HANDLE.dump_python(await sdk_model.batch_create(encoded), mode="json"))

    async def results(self, handle: Mapping[str, Any]) -> list[BatchResult] | None:
        """Return the results of the batch with this `handle`, or None while it is still running."""
        sdk_model = self._connection.sdk_model
        with _classified():
            batch = await sdk_model.batch_status(_HANDLE.validate_python(handle))
            return await sdk_model.batch_results(batch) if batch.status == "ended" else None

    def read(self, result: BatchResult, prompt: Prompt) -> Reply:
        """Return the reply in one `result`, which is that of `prompt`."""
        if result.status in ("expired", "canceled"):
            raise ModelError("the batch expired or was cancelled before the model answered", "busy")
        try:
            response = self._connection.sdk_model.batch_decode(result, self._request(result.custom_id, prompt))
        except ModelEmptyResponseError:
            return Reply("")
        except Exception as error:
            raise classify(error) from None
        return read_response(self._model, prompt, response)

    @cached_property
    def _connection(self) -> ProviderConnection:
        api = BATCH_APIS[self._model.provider]
        return open_connection(self._model, self._closing, api=api, size_limit=LARGEST_RESULTS)

    def _request(self, id_: str, prompt: Prompt) -> BatchRequest:
        request = build_request(self._model, self._connection, prompt, refused=())
        return BatchRequest(
            custom_id=id_,
            messages=request.messages,
            model_settings=request.settings,
            model_request_parameters=request.parameters,
        )


@contextmanager
def _classified() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise classify(error) from None
