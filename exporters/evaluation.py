"""A verdict on its way to another tool, and the request that takes it there."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from judges import Verdict

TIMEOUT_SECONDS = 20


@dataclass(frozen=True, slots=True)
class Evaluation:
    judge: str
    version: str
    verdict: Verdict
    probability: float
    """With which the turn was picked. A plain mean of sampled verdicts overstates failures."""
    turn_id: str
    time: datetime
    project: str
    environment: str
    is_pulled: bool = False
    """The turn was read from another tool, whose trace id is the turn's id."""

    @property
    def is_traced(self) -> bool:
        return re.fullmatch(r"[0-9a-f]{32}", self.turn_id) is not None


class SendError(Exception):
    """The message never holds the URL or the response, which may hold secrets."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def retry(self) -> bool:
        """False when the content was refused. A wrong key or address can be mended, so verdicts wait for that."""
        return self.status not in (400, 413, 422)


def post(client: httpx.Client, url: str, body: bytes, headers: Mapping[str, str]) -> httpx.Response:
    try:
        response = client.post(url, content=body, headers=headers, timeout=TIMEOUT_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SendError(f"could not be reached ({type(error).__name__})") from None
    if not response.is_success:
        wait = _seconds(response.headers.get("retry-after", ""))
        raise SendError(f"answered HTTP {response.status_code}", response.status_code, wait)
    return response


def _seconds(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return None
