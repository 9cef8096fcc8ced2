"""Finds who a request is from: by its token, the proxy's header or its login cookie."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from monitor.access.callers import NO_LOGIN, Caller
from monitor.access.logins import NewLogin, logged_in_caller
from monitor.access.requirement import credentials_required
from monitor.access.role_mapping import proxy_caller
from monitor.access.tokens import token_caller
from monitor.config import Config
from monitor.config.access import AccessConfig
from monitor.core.clock import SECOND
from monitor.runtime.context import Monitor

LOGIN_COOKIE = "turnwatch_login"


def authenticate(monitor: Monitor, request: Request) -> Caller | None:
    """Return who is calling, or None if the request has no valid credential. It may read the store."""
    if not credentials_required(monitor):
        return NO_LOGIN
    caller = (
        token_caller(monitor, request.headers.get("authorization"))
        or _caller_from_proxy(monitor, request)
        or logged_in_caller(monitor, request.cookies.get(LOGIN_COOKIE))
    )
    if not caller:
        return None
    named = {name for grant in caller.grants for name in grant.projects.names or ()}
    return replace(caller, pseudonyms={name: monitor.scrubber.stored_forms(name)[1] for name in named})


def _caller_from_proxy(monitor: Monitor, request: Request) -> Caller | None:
    proxy = monitor.config.access.proxy
    if not (proxy and request.client and _is_in(request.client.host, proxy.addresses)):
        return None
    if not (name := _as_utf8(request.headers.get(proxy.header, "")).strip()):
        return None
    groups = _as_utf8(",".join(request.headers.getlist(proxy.groups_header or ""))).split(",")
    return proxy_caller(monitor, proxy, name, [group.strip() for group in groups])


def _as_utf8(header: str) -> str:
    """Decode a header as UTF-8. Starlette reads headers as Latin-1, but proxies send names in UTF-8."""
    return header.encode("latin-1").decode(errors="replace")


def client_address(access: AccessConfig, request: Request) -> str:
    """Return the address of the client, looking through trusted proxies. For IPv6 it is the client's network."""
    trusted = (*access.trusted_proxies, *(access.proxy.addresses if access.proxy else ()))
    # Each proxy appends the address that it saw. What stands before the first untrusted one may be made up.
    hops = [hop.strip() for hop in ",".join(request.headers.getlist("x-forwarded-for")).split(",") if hop.strip()]
    client = request.client.host if request.client else ""
    while hops and _is_in(client, trusted):
        client = hops.pop()
    address = _parsed(client)
    # One IPv6 customer has a whole /64 of addresses.
    return str(ip_network(f"{address}/64", strict=False) if isinstance(address, IPv6Address) else address)


def _parsed(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        # Some load balancers add the client's port.
        address = ip_address(urlsplit(f"//{host}").hostname or "" if host.count(":") == 1 or "[" in host else host)
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _is_in(host: str, networks: Iterable[IPv4Network | IPv6Network]) -> bool:
    return (address := _parsed(host)) is not None and any(address in network for network in networks)


def is_https(config: Config, request: Request) -> bool:
    """Return whether the browser reached us over HTTPS, which a proxy in front has then ended."""
    return (
        request.headers.get("origin", "").startswith("https:")
        or request.headers.get("x-forwarded-proto") == "https"
        or (config.public_url or "").rstrip("/") == f"https://{request.headers.get('host')}"
    )


def set_login_cookie(config: Config, request: Request, response: Response, login: NewLogin) -> None:
    """Give the browser a login's cookie."""
    secure = is_https(config, request)
    response.set_cookie(LOGIN_COOKIE, login.secret, max_age=login.lasts // SECOND, httponly=True, secure=secure)
