"""Asks a running server, for a CI job that has the repository but not the store."""

from contextlib import suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from monitor.core.errors import InputError, UnavailableError

Reply = TypeVar("Reply", bound=BaseModel)
PATIENCE = httpx.Timeout(600, connect=10)


def ask_server(option: str, method: str, url: str, token: str | None, reply: type[Reply], **request: Any) -> Reply:
    """Send one request, and read its `reply`. Errors name the command's `option` that gave the address."""
    headers = {"authorization": f"Bearer {token.strip()}"} if token else {}
    try:
        response = httpx.request(method, url, headers=headers, timeout=PATIENCE, **request)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise InputError(f"{option}: expected an address such as https://turnwatch.example.com") from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"{option}: no answer ({type(error).__name__})") from None
    if not response.is_success:
        problem = f"{option}: it answered HTTP {response.status_code}"
        with suppress(ValueError, KeyError, TypeError):
            problem += f": {response.json()['detail']}"
        if response.status_code == 401:
            problem += ". Give the token in TURNWATCH_TOKEN"
        raise (UnavailableError if response.is_server_error else InputError)(problem)
    try:
        return reply.model_validate_json(response.content)
    except ValidationError:
        raise InputError(f"{option}: the answer is not from Turnwatch; check the address") from None
