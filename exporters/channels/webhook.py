"""Notices as JSON, posted to a URL and signed as Standard Webhooks describes."""

from typing import Any

import orjson

from exporters.channels.posting import post
from exporters.channels.signing import signature_of
from exporters.channels.wording import details, headline


def send(url: str, notice: dict[str, Any], id_: str, seconds: int, secret: str | None) -> None:
    # Chat tools' incoming webhooks show `text`.
    body = orjson.dumps({**notice, "text": "\n".join([headline(notice), *details(notice)])})
    headers = {"webhook-id": id_, "webhook-timestamp": str(seconds)}
    if secret:
        headers["webhook-signature"] = signature_of(secret, id_, seconds, body)
    post("the webhook", url, body, headers)
