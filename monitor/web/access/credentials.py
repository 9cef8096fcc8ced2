"""Who a request is from."""

import hmac
from base64 import b64encode
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import quote, unquote

from pydantic import SecretStr
from starlette.requests import Request

from monitor.config.access import AccessConfig
from monitor.core.clock import DAY
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor

COOKIE = "turnwatch_login"
LOGIN_LASTS = 14 * DAY


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def has_token(authorization: str | None, tokens: Iterable[SecretStr]) -> bool:
    scheme, _, given = (authorization or "").partition(" ")
    return scheme.lower() == "bearer" and any(same(given.strip(), token.get_secret_value()) for token in tokens)


def ingest_project(access: AccessConfig, authorization: str | None) -> str | None:
    """The project that a sender may write to, or None for any. Raises PermissionError."""
    if not access.is_required:
        return None
    scheme, _, given = (authorization or "").partition(" ")
    for entry in access.ingest_tokens:
        if entry.token and has_token(authorization, [entry.token]):
            return entry.project
        if entry.secret_key and scheme.lower() == "basic":
            pair = f"{entry.public_key}:{entry.secret_key.get_secret_value()}"
            if same(given.strip(), b64encode(pair.encode()).decode()):
                return entry.project
    raise PermissionError("sending needs one of access.ingest_tokens")


def proxy_user(access: AccessConfig, request: Request) -> str | None:
    if not (access.proxy and request.client):
        return None
    peer = ip_address(request.client.host)
    peer = getattr(peer, "ipv4_mapped", None) or peer
    return request.headers.get(access.proxy.header) if any(peer in net for net in access.proxy.addresses) else None


def new_login(monitor: Monitor, name: str) -> str:
    claim = f"{quote(name, safe='')}:{monitor.now() + LOGIN_LASTS}"
    return f"{claim}:{_signature(monitor, claim)}"


def logged_in_user(monitor: Monitor, request: Request) -> str | None:
    """The name given at login, which may be empty, or None without a valid login."""
    claim, _, signature = request.cookies.get(COOKIE, "").rpartition(":")
    if not monitor.config.access.password or not same(signature, _signature(monitor, claim)):
        return None
    name, _, expiry = claim.partition(":")
    return unquote(name) if monitor.now() < int(expiry) else None


def _signature(monitor: Monitor, claim: str) -> str:
    # The password is signed too, so that changing it ends every login.
    password = monitor.config.access.password
    return keyed_hash(monitor.key, "login", f"{password and password.get_secret_value()}\0{claim}")
