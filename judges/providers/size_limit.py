"""Stops reading a response that is far larger than any model's reply."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from types import SimpleNamespace
from typing import Any

import httpx2

LARGEST_REPLY = 4 * 2**20
"""In bytes, after decompression. 100,000 tokens of escaped Cyrillic take about half of it."""


class ResponseTooLargeError(Exception):
    """A response passed its size limit, and the rest was not read."""


def limited_http_client(timeout_seconds: float, limit: int) -> httpx2.AsyncClient:
    """Return an HTTP client that waits `timeout_seconds`, and raises ResponseTooLargeError past `limit` bytes."""

    async def limit_body(response: httpx2.Response) -> None:
        # The decoded bytes are counted, not those on the wire, since a small gzip can hold a huge body.
        decoded = response.aiter_bytes

        async def limited(chunk_size: int | None = None) -> AsyncGenerator[bytes, None]:
            size = 0
            async with aclosing(decoded(chunk_size)) as chunks:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > limit:
                        raise ResponseTooLargeError
                    yield chunk

        response.aiter_bytes = limited  # type: ignore[method-assign]

    return httpx2.AsyncClient(timeout=timeout_seconds, follow_redirects=True, event_hooks={"response": [limit_body]})


def limit_boto_client(client: Any, limit: int) -> None:
    """Make a boto3 `client` raise ResponseTooLargeError past `limit` bytes."""

    def send(request: Any, **_: object) -> Any:
        # botocore has no hook between the headers and the body, but a `before-send` handler may do the sending.
        request.stream_output = True
        response = client._endpoint.http_session.send(request)
        raw = response.raw

        def limited() -> Iterator[bytes]:
            size = 0
            for chunk in raw.stream():
                if (size := size + len(chunk)) > limit:
                    raw.close()
                    raise ResponseTooLargeError
                yield chunk

        response.raw = SimpleNamespace(stream=limited)
        return response

    client.meta.events.register("before-send", send)
