"""Gives roles to people whom a single sign-on provider or a proxy has logged in."""

from collections.abc import Collection, Iterable

from monitor.access.callers import ADMIN_OF_ALL, Caller
from monitor.config.access import ProxyConfig, RoleMapping
from monitor.core.roles import Grant
from monitor.runtime.context import Monitor
from monitor.store import accounts
from monitor.store.accounts import fold_name


def mapped_grants(mappings: Iterable[RoleMapping], name: str, groups: Collection[str]) -> tuple[Grant, ...]:
    """Return the roles of every entry that names this person or one of their groups."""
    return tuple(
        Grant.of(mapping.role, mapping.projects)
        for mapping in mappings
        if (fold_name(mapping.user) == fold_name(name) if mapping.user else mapping.group in groups)
    )


def proxy_caller(monitor: Monitor, proxy: ProxyConfig, name: str, groups: Collection[str]) -> Caller:
    """Return the person whom the proxy names, with the roles of `proxy.roles` and of their account.

    Where neither says anything about roles, they are an admin of all projects.
    """
    with monitor.store.read() as db:
        account = accounts.find(db, name, even_removed=True)
    if account is None and proxy.roles is None:
        return Caller("proxy", name, ADMIN_OF_ALL)
    own = account.grants if account else ()
    return Caller("proxy", account.name if account else name, own + mapped_grants(proxy.roles or (), name, groups))
