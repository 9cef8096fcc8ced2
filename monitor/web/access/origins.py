"""Keeps other web sites from using a reader's browser against the monitor."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request

from monitor.config import Config

SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    """Return whether a name or address can be reached only from this machine."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _name_in(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def is_known_host(config: Config, request: Request, needs_credentials: bool) -> bool:
    """Return whether the request's Host is one of ours.

    A foreign name that resolves to this machine would let that site's scripts read an open dashboard.
    """
    named = [_name_in(host) for host in (*config.access.hosts, config.public_url) if host]
    if needs_credentials and not named:
        return True  # A browser does not send our cookie or token to another site's name.
    host = _name_in(request.headers.get("host", ""))
    return host in named or is_loopback(host)


def is_cross_site(config: Config, request: Request) -> bool:
    """Return whether another site's page made the request. Only browsers send these headers, so other clients pass."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    own = (request.headers.get("host"), urlsplit(config.public_url or "").netloc or None)
    return "origin" in request.headers and request.headers["origin"].partition("://")[2] not in own
