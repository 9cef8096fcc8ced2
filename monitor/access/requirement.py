"""Whether this monitor asks for credentials, and whether anybody has a way in."""

import threading

from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.runtime.context import Monitor
from monitor.store import Connection, accounts, audit, state, tokens

REQUIRED = "credentials_required"
NO_SENDER = "nothing can send traces over HTTP; set TURNWATCH_INGEST_TOKEN or run `turnwatch tokens create`"
NO_WAY_TO_LOG_IN = (
    "nobody can open the dashboard: a token is set, so every page needs a login, but there is no way to log in. "
    "Run `turnwatch users add NAME --role admin`, or set TURNWATCH_PASSWORD"
)
NO_SSO_ROLES = "nobody can log in through single sign-on; map groups to roles under access.oidc.roles"


def _seen_required(_monitor: Monitor) -> threading.Event:
    return threading.Event()


def credentials_required(monitor: Monitor) -> bool:
    """Return whether requests need a credential: one is configured, or an account or token was ever created.

    Once true, it stays true until the process ends, since the process may be listening on a public address.
    """
    seen = monitor.once(_seen_required)
    if monitor.config.access.has_credentials or seen.is_set():
        return True
    with monitor.store.read() as db:
        if state.get(db, REQUIRED):
            seen.set()
    return seen.is_set()


def require_credentials(db: Connection) -> None:
    """Note that the store has had a credential, so that removing the last one does not open the monitor to all."""
    state.put(db, REQUIRED, True)


def stop_requiring_credentials(monitor: Monitor, actor: Actor) -> None:
    """Go back to asking for no login, from the next start. Raises InputError while any credential is left."""
    with monitor.store.write() as db:
        if monitor.config.access.has_credentials or accounts.read(db) or tokens.read(db):
            raise InputError("first remove every account and token, and the credentials in the settings")
        state.put(db, REQUIRED, False)
        audit.record(db, actor, "login.disable", monitor.now())


def takes_passwords(monitor: Monitor) -> bool:
    """Return whether there is a shared password, or an account with a password."""
    with monitor.store.read() as db:
        return bool(monitor.config.access.password) or any(account.password_hash for account in accounts.read(db))


def access_warnings(monitor: Monitor) -> list[str]:
    """Return a sentence for each group, senders or people, that the credentials leave with no way in."""
    if not credentials_required(monitor):
        return []
    access = monitor.config.access
    with monitor.store.read() as db:
        can_send = access.ingest_tokens or any(token.role == "sender" for token in tokens.read(db))
    applies = {
        NO_SENDER: not can_send,
        NO_WAY_TO_LOG_IN: not (access.proxy or access.oidc or takes_passwords(monitor)),
        NO_SSO_ROLES: access.oidc and not access.oidc.roles,
    }
    return [warning for warning, is_so in applies.items() if is_so]
