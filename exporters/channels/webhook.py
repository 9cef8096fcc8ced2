"""Notices as JSON, posted to a URL and signed as Standard Webhooks describes."""

import hmac
from base64 import b64decode, b64encode
from typing import Any

import httpx
import orjson

from exporters.channels.wording import details, headline
from exporters.http import post


def send(url: str, notice: dict[str, Any], id_: str, seconds: int, secret: str | None) -> None:
    """Post a notice to a webhook, signed if there is a secret. Raises HttpError."""
    # Chat tools' incoming webhooks show `text`.
    body = orjson.dumps({**notice, "text": "\n".join([headline(notice), *details(notice)])})
    headers = {"webhook-id": id_, "webhook-timestamp": str(seconds)}
    if secret:
        headers["webhook-signature"] = signature_of(secret, id_, seconds, body)
    with httpx.Client() as client:
        post(client, "the webhook", url, body, headers)


ENCODED = "whsec_"


def key_of(secret: str) -> bytes:
    """Return the signing key that a secret stands for. Raises ValueError for a `whsec_` one that is not base64."""
    return b64decode(secret.removeprefix(ENCODED), validate=True) if secret.startswith(ENCODED) else secret.encode()


def signature_of(secret: str, id_: str, seconds: int, body: bytes) -> str:
    """Return the value of the `webhook-signature` header."""
    return "v1," + b64encode(hmac.digest(key_of(secret), f"{id_}.{seconds}.".encode() + body, "sha256")).decode()
