"""Logging in and out. A login is a row in the store, so ending it takes effect at once in every process."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.access.accounts import set_password
from monitor.access.callers import ADMIN_OF_ALL, Caller
from monitor.access.guess_limit import GuessLimit
from monitor.access.names import LONGEST_NAME
from monitor.access.role_mapping import mapped_grants
from monitor.access.secrets import hash_secret, is_password, is_same, new_secret
from monitor.core.actor import Actor
from monitor.core.clock import DAY, HOUR
from monitor.core.errors import InputError, UnknownNameError
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import Connection, accounts, audit, logins
from monitor.store.accounts import Account, fold_name
from monitor.store.logins import Login, LoginKind

PASSWORD_LOGIN_LASTS = 14 * DAY
# Wrong guesses that one client may make in a minute: at one password, and at all of them together.
GUESSES_AT_ONE, GUESSES_AT_ALL = 10, 100


class LoginRefusedError(InputError):
    """A login failed. The message is for the person, and `status` is for HTTP."""

    def __init__(self, message: str, status: int = 401) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, slots=True)
class NewLogin:
    """The secret for a browser's cookie, and how long it lasts in microseconds."""

    secret: str = field(repr=False)
    lasts: int


def _too_many_guesses() -> LoginRefusedError:
    return LoginRefusedError("Too many wrong passwords. Try again in a minute.", 429)


def log_in_with_password(monitor: Monitor, name: str, password: str, client: str) -> NewLogin:
    """Log in to the named account or, failing that, with the shared password. Raises LoginRefusedError.

    `client` is the address whose wrong guesses are counted.
    """
    name = "".join(filter(str.isprintable, name)).strip()[:LONGEST_NAME]
    limit, shared = monitor.once(GuessLimit), monitor.config.access.password
    if not limit.take((client,), GUESSES_AT_ALL):
        raise _too_many_guesses()
    with monitor.store.read() as db:
        account, has_accounts = accounts.find(db, name), bool(accounts.read(db))
    # Each password has a count of its own, so that in an office behind one address, one person's typos stop
    # nobody else. A name without an account is counted like any other, or the limit would tell them apart.
    own_key, shared_key = (client, "account", fold_name(name)), (client, "shared")
    tries_own = bool(name and has_accounts) and limit.take(own_key, GUESSES_AT_ONE)
    tries_shared = bool(shared) and limit.take(shared_key, GUESSES_AT_ONE)
    if tries_own and is_password(password, account.password_hash if account else None) and account:
        login = _log_in_to_account(monitor, account)
    elif tries_shared and shared and is_same(password, shared.get_secret_value()):
        with monitor.store.write() as db:
            login = _start(monitor, db, "shared_password", name, PASSWORD_LOGIN_LASTS)
    else:
        # Any other name is left out of the trail: it may be a password typed into the wrong field.
        if tries_own and account:
            with monitor.store.write() as db:
                audit.record(db, Actor("no_login"), "login.failed", monitor.now(), target=account.name)
        if (name and has_accounts and not tries_own) or (shared and not tries_shared):
            raise _too_many_guesses()
        raise LoginRefusedError("Wrong name or password." if has_accounts else "Wrong password.")
    for key, was_taken in (((client,), True), (own_key, tries_own), (shared_key, tries_shared)):
        if was_taken:
            limit.give_back(key)
    return login


def _log_in_to_account(monitor: Monitor, account: Account) -> NewLogin:
    with monitor.store.write() as db:
        # The password may have been changed, or the account removed, while the hash was being checked.
        if not (current := accounts.find(db, account.name)) or current.password_hash != account.password_hash:
            raise LoginRefusedError("Wrong name or password.")
        return _start(monitor, db, "account", account.name, PASSWORD_LOGIN_LASTS)


def log_in_with_sso(monitor: Monitor, name: str, groups: Sequence[str]) -> NewLogin:
    """Log in a person whom the provider has vouched for. Raises LoginRefusedError if they get no role."""
    oidc = monitor.config.access.oidc
    assert oidc
    with monitor.store.write() as db:
        if mapped_grants(oidc.roles, name, groups):
            return _start(monitor, db, "sso", name, int(oidc.login_hours * HOUR), groups)
        audit.record(db, Actor("sso", name), "login.refused", monitor.now(), detail="no role")
    sent = "none of your groups has a role" if groups else f"it sent no groups (claim '{oidc.groups_claim}')"
    raise LoginRefusedError(f"The provider knows you as {name}, but {sent}. Ask a Turnwatch admin for access.", 403)


def change_own_password(monitor: Monitor, actor: Actor, current: str, new: str) -> NewLogin:
    """Change the password of the actor's account, end all its logins, and start a new one."""
    with monitor.store.read() as db:
        account = accounts.find(db, actor.name) if actor.kind == "account" else None
    if not account:
        raise InputError("you did not log in with an account's password, so there is none to change")
    if not monitor.once(GuessLimit).take(("change", account.name), GUESSES_AT_ONE):
        raise _too_many_guesses()
    if not is_password(current, account.password_hash):
        raise InputError("The current password is wrong.")
    return _log_in_to_account(monitor, set_password(monitor, actor, account.name, new))


def _start(
    monitor: Monitor, db: Connection, kind: LoginKind, name: str, lasts: int, groups: Sequence[str] = ()
) -> NewLogin:
    secret, now = new_secret(), monitor.now()
    logins.add(db, Login(hash_secret(secret), kind, name, list(groups), _fingerprint(monitor, kind), now, now + lasts))
    audit.record(db, Actor(kind, name), "login.start", now)
    return NewLogin(secret, lasts)


def _fingerprint(monitor: Monitor, kind: LoginKind) -> str:
    access, setting = monitor.config.access, ""
    if kind == "shared_password" and access.password:
        setting = access.password.get_secret_value()
    elif kind == "sso" and access.oidc:
        setting = f"{access.oidc.issuer} {access.oidc.client_id}"
    return keyed_hash(monitor.key, "login", setting)


def logged_in_caller(monitor: Monitor, secret: str | None) -> Caller | None:
    """Return the person whose cookie holds this secret, with their present roles, or None."""
    if not secret:
        return None
    with monitor.store.read() as db:
        login = logins.find(db, hash_secret(secret), monitor.now())
        return caller_of(monitor, db, login) if login else None


def caller_of(monitor: Monitor, db: Connection, login: Login) -> Caller | None:
    """Return who a login stands for, or None if the account or setting that let them in is gone."""
    if login.fingerprint != _fingerprint(monitor, login.kind):
        return None
    if login.kind == "account":
        account = accounts.find(db, login.name)
        return Caller("account", account.name, account.grants) if account else None
    if login.kind == "sso":
        oidc = monitor.config.access.oidc
        return Caller("sso", login.name, mapped_grants(oidc.roles if oidc else (), login.name, login.groups))
    return Caller("shared_password", login.name, ADMIN_OF_ALL)


def log_out(monitor: Monitor, secret: str | None) -> None:
    """End the login whose cookie holds this secret, and with it every copy of that cookie."""
    with monitor.store.read() as db:
        login = logins.find(db, hash_secret(secret or ""), monitor.now())
    if login:
        with monitor.store.write() as db:
            logins.remove(db, [login])
            audit.record(db, Actor(login.kind, login.name), "login.end", monitor.now())


def log_out_everywhere(monitor: Monitor, actor: Actor, name: str) -> int:
    """End all of one person's logins, by account or single sign-on, and return how many there were."""
    with monitor.store.write() as db:
        if not (ended := logins.of_person(db, name, monitor.now())) and not accounts.find(db, name):
            raise UnknownNameError("nobody with that name has an account or is logged in")
        logins.remove(db, ended)
        audit.record(db, actor, "user.log_out", monitor.now(), target=name)
    return len(ended)
