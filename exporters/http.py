"""The HTTP requests that every exporter makes, and the error that they raise."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from exporters.deadline import call_within

TIMEOUT_SECONDS = 10
LONGEST_WAIT_SECONDS = 86_400
MAX_REPLY_BYTES = 1_000_000


class HttpError(Exception):
    """Another service did not take a request. The message never holds a secret URL or the reply.

    `status` is None when there was no reply. `retry_after` is the wait, in seconds, that the service asked for.
    """

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def is_temporary(self) -> bool:
        """Whether the same request can succeed later without anyone's help."""
        return self.status is None or self.status >= 500 or self.status in (408, 429)

    @property
    def is_content_refused(self) -> bool:
        """Whether the body itself was refused, so that mending a key or an address cannot help."""
        return self.status in (400, 413, 422)


def parse_retry_after(header: str) -> float | None:
    """Return the seconds that a `Retry-After` header, a number or a date, asks for: a day at most."""
    if header.isdecimal():
        return min(float(header), LONGEST_WAIT_SECONDS)
    with suppress(ValueError, TypeError):
        return min(max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()), LONGEST_WAIT_SECONDS)
    return None


def post(client: httpx.Client, service: str, url: str, body: bytes, headers: Mapping[str, str] | None = None) -> bytes:
    """POST `body` to `url`, as JSON unless `headers` say otherwise, and return the start of the reply.

    Raises HttpError, whose message calls the receiver `service`. The whole exchange gets `TIMEOUT_SECONDS`.
    """
    return _request(client, service, "POST", url, body, {"content-type": "application/json", **(headers or {})})


def get(client: httpx.Client, service: str, url: str) -> bytes:
    """GET `url`, and return the start of the reply. It raises and times out as `post` does."""
    return _request(client, service, "GET", url, None, {})


def _request(
    client: httpx.Client, service: str, method: str, url: str, body: bytes | None, headers: Mapping[str, str]
) -> bytes:
    def exchange() -> bytes:
        all_headers = {"user-agent": "turnwatch", **headers}
        with client.stream(method, url, content=body, headers=all_headers, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                wait = parse_retry_after(response.headers.get("retry-after", ""))
                raise HttpError(f"{service} answered HTTP {response.status_code}", response.status_code, wait)
            # A reply could be endless.
            return next(response.iter_bytes(MAX_REPLY_BYTES), b"")

    try:
        return call_within(TIMEOUT_SECONDS, url, exchange)
    except TimeoutError:
        raise HttpError(f"{service} did not answer within {TIMEOUT_SECONDS:g} seconds") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise HttpError(f"{service} could not be reached ({type(error).__name__})") from None
