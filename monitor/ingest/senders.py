"""Says who is sending, so that a problem on the status page can name the application to fix."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Only a product's name and version are kept: the rest of a User-Agent is free text, and is not scrubbed.
PRODUCT = re.compile(r"[A-Za-z][A-Za-z_-]{0,59}(?:/v?\d{1,4}(?:\.\d{1,4}){0,3})?(?=\s|$)")

_sender: ContextVar[str | None] = ContextVar("sender", default=None)


def describe_sender(address: str | None, user_agent: str | None) -> str:
    """Return a sender's name, such as `OTel-OTLP-Exporter-Python/1.46.0 at 10.0.3.7`.

    A public address may be a customer's own, so only its network is given.
    """
    product = PRODUCT.match(user_agent or "")
    name = product[0] if product else "a client"
    try:
        ip = ipaddress.ip_address(address or "")
    except ValueError:
        return name
    network = ipaddress.ip_network((ip.packed, 24 if ip.version == 4 else 48), strict=False)
    return f"{name} at {network if ip.is_global else ip}"


def current_sender() -> str | None:
    """Return the sender whose data this thread or task is handling, if it is known."""
    return _sender.get()


@contextmanager
def sent_by(sender: str | None) -> Iterator[None]:
    """Attribute the problems that the code inside notes to a sender."""
    token = _sender.set(sender)
    try:
        yield
    finally:
        _sender.reset(token)
