"""Notices as JSON, posted to a URL."""

from typing import Any

import httpx


class DeliveryError(Exception):
    """The channel did not take the notice. The message never holds the URL, which may be a secret."""


def post(url: str, notice: dict[str, Any]) -> None:
    try:
        response = httpx.post(url, json=notice, timeout=10)
    except httpx.HTTPError as error:
        raise DeliveryError(f"the webhook could not be reached ({type(error).__name__})") from None
    if not response.is_success:
        raise DeliveryError(f"the webhook answered HTTP {response.status_code}")
