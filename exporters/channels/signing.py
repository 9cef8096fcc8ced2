"""Signatures as Standard Webhooks describes them."""

import hmac
from base64 import b64decode, b64encode

ENCODED = "whsec_"


def key_of(secret: str) -> bytes:
    """Raises ValueError for a `whsec_` secret that is not base64."""
    return b64decode(secret.removeprefix(ENCODED), validate=True) if secret.startswith(ENCODED) else secret.encode()


def signature_of(secret: str, id_: str, seconds: int, body: bytes) -> str:
    return "v1," + b64encode(hmac.digest(key_of(secret), f"{id_}.{seconds}.".encode() + body, "sha256")).decode()
