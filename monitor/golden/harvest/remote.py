"""Lets a running server choose the cases, for a CI job that has the repository but not the store."""

from collections.abc import Mapping
from contextlib import suppress

import httpx
from pydantic import ValidationError

from monitor.core.errors import InputError, UnavailableError
from monitor.golden.harvest.selection import Choice, Wanted

PATIENCE = httpx.Timeout(600, connect=10)


def choose_on_server(url: str, token: str | None, scope: Mapping[str, str | None], wanted: Wanted) -> Choice:
    """Ask the server at `url` to choose cases. `scope` holds the query parameters for the period and stream."""
    try:
        response = httpx.post(
            f"{url.rstrip('/')}/api/v1/harvest",
            params={name: value for name, value in scope.items() if value},
            json=wanted.model_dump(mode="json"),
            headers={"authorization": f"Bearer {token.strip()}"} if token else {},
            timeout=PATIENCE,
        )
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise InputError("--server: expected an address such as https://turnwatch.example.com") from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"--server: no answer ({type(error).__name__})") from None
    if not response.is_success:
        problem = f"--server: it answered HTTP {response.status_code}"
        with suppress(ValueError, KeyError, TypeError):
            problem += f": {response.json()['detail']}"
        if response.status_code == 401:
            problem += ". Give the token in TURNWATCH_TOKEN"
        raise (UnavailableError if response.is_server_error else InputError)(problem)
    try:
        return Choice.model_validate_json(response.content)
    except ValidationError:
        raise InputError("--server: the answer is not from Turnwatch; check the address") from None
