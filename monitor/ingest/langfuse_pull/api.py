"""Reads pages from Langfuse: through its client, or through the routes that version 3 servers have instead."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx
from langfuse.api import LangfuseAPI
from langfuse.api.core.api_error import ApiError
from langfuse.api.core.request_options import RequestOptions

from exporters.http import HttpError, parse_retry_after
from monitor.config.langfuse import LangfuseConfig
from monitor.core.clock import MINUTE, iso, moment
from monitor.core.errors import InputError
from monitor.core.json_values import parse_json

TIMEOUT_SECONDS = 30
# Its own retries would sleep through a shutdown.
ONE_TRY = RequestOptions(max_retries=0)
OBSERVATION_FIELDS = "core,basic,time,io,metadata,model,usage,prompt,trace_context"
# A server without a route answers 404, and some of version 3 answer 501.
NO_ROUTE = (404, 405, 501)


@dataclass(frozen=True, slots=True)
class Listing:
    """One of the API's paged lists."""

    kind: str
    path: str
    page_size: int = 100
    time_field: str = "Timestamp"


OBSERVATIONS = Listing("observation", "v2/observations", page_size=1000)
SCORES = Listing("score", "v3/scores")
OLD_TRACES = Listing("trace", "traces")
OLD_OBSERVATIONS = Listing("observation", "observations", time_field="StartTime")
OLD_SCORES = Listing("score", "v2/scores")
LISTINGS = {listing.path: listing for listing in (OBSERVATIONS, SCORES, OLD_TRACES, OLD_OBSERVATIONS, OLD_SCORES)}


@dataclass(frozen=True, slots=True)
class ApiPage:
    """One page's rows, and the cursor or number of the next."""

    rows: list[Any]
    next: str | None


class Api:
    """A client for one Langfuse project. Its requests raise HttpError with advice."""

    def __init__(self, config: LangfuseConfig) -> None:
        self._url, secret = config.base_url, config.secret_key.get_secret_value()
        self._environments = list(config.pull.environments) if config.pull else []
        self._http = httpx.Client(auth=(config.public_key, secret), timeout=TIMEOUT_SECONDS)
        self._client = LangfuseAPI(
            base_url=self._url, username=config.public_key, password=secret, httpx_client=self._http
        )

    def close(self) -> None:
        """Close its connections."""
        self._http.close()

    def project_id(self) -> str:
        """Return the id of the project that the keys belong to."""
        with self._explaining():
            return str(self._get("projects", {})["data"][0]["id"])

    def listings(self, now: int) -> list[Listing]:
        """Return the lists that this server has. It may have the new one for scores and not for observations."""
        spans = [OBSERVATIONS] if self._has(OBSERVATIONS, now) else [OLD_TRACES, OLD_OBSERVATIONS]
        return [*spans, SCORES if self._has(SCORES, now) else OLD_SCORES]

    def _has(self, listing: Listing, now: int) -> bool:
        try:
            self.page(listing, (now - MINUTE, now), None, 1)
        except HttpError as error:
            if error.status not in NO_ROUTE:
                raise
            return False
        return True

    def page(self, listing: Listing, window: tuple[int, int], page: str | None, size: int) -> ApiPage:
        """Fetch one page of a list within a time window."""
        start, end = map(moment, window)
        shared: dict[str, Any] = {"limit": size, "cursor": page, "request_options": ONE_TRY}
        answer: Any
        with self._explaining():
            if listing is OBSERVATIONS:
                answer = self._client.observations.get_many(
                    fields=OBSERVATION_FIELDS,
                    from_start_time=start,
                    to_start_time=end,
                    environment=self._environments or None,
                    **shared,
                )
            elif listing is SCORES:
                answer = self._client.scores.get_many(
                    fields="details,subject", from_timestamp=start, to_timestamp=end, **shared
                )
            else:
                return self._old_page(listing, window, int(page or 1), size)
            # An empty page is not the end: only a missing cursor is.
            return ApiPage([parse_json(row.json()) for row in answer.data], answer.meta.cursor)

    def _old_page(self, listing: Listing, window: tuple[int, int], number: int, size: int) -> ApiPage:
        query: dict[str, Any] = {"page": number, "limit": size}
        query |= {f"from{listing.time_field}": iso(window[0]), f"to{listing.time_field}": iso(window[1])}
        if listing.kind != "score":
            query["environment"] = self._environments
        answer = self._get(listing.path, query)
        return ApiPage(list(answer["data"]), str(number + 1) if number < answer["meta"]["totalPages"] else None)

    def _get(self, path: str, query: dict[str, Any]) -> Any:
        response = self._http.get(f"{self._url}/api/public/{path}", params=query)
        if not response.is_success:
            raise ApiError(status_code=response.status_code, headers=dict(response.headers))
        return parse_json(response.content)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            status, retry_after = error.status_code, parse_retry_after((error.headers or {}).get("retry-after", ""))
            raise HttpError(f"{self._url} answered {status}{_advice(status)}", status, retry_after) from None
        except httpx.HTTPError as error:
            raise HttpError(f"no answer from {self._url} ({type(error).__name__})") from None
        except (InputError, ValueError, LookupError, TypeError, RecursionError):
            raise HttpError(f"{self._url} does not answer as Langfuse does; check langfuse.base_url") from None


def _advice(status: int | None) -> str:
    if status in (401, 403):
        return "; check langfuse.public_key and secret_key, and that base_url is the project's region"
    if status == 429:
        return ", its rate limit; the pull will go on when that allows"
    return "; check langfuse.base_url" if status in (301, 302, 307, 308, 404) else ""
