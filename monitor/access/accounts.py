"""Adding, changing and removing people's accounts. Each change is written to the audit trail."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from monitor.access.names import checked_name, checked_projects
from monitor.access.requirement import require_credentials
from monitor.access.secrets import hash_password
from monitor.core.actor import Actor
from monitor.core.clock import iso
from monitor.core.errors import InputError, UnknownNameError
from monitor.core.roles import Grant, Role, describe_grants
from monitor.runtime.context import Monitor
from monitor.store import Connection, accounts, audit, logins
from monitor.store.accounts import Account


class RoleRecord(BaseModel, extra="forbid", use_attribute_docstrings=True):
    """One role, and where it holds."""

    role: Role
    projects: list[str] | None = None
    """Null means all projects, including future ones."""


class AccountRecord(BaseModel):
    """An account, as the API and `users --json` show it."""

    name: str
    roles: list[RoleRecord]
    has_password: bool
    created: str


def account_record(account: Account) -> AccountRecord:
    """Return what may be shown of an account."""
    roles = [RoleRecord(**grant.record) for grant in account.grants]
    has_password = account.password_hash is not None
    return AccountRecord(name=account.name, roles=roles, has_password=has_password, created=iso(account.created))


def checked_grant(role: Role, projects: Sequence[str] | None) -> Grant:
    """Return a role in these projects, or in all for None. Raises InputError."""
    return Grant.of(role, checked_projects(projects))


def add_account(monitor: Monitor, actor: Actor, name: str, grants: Sequence[Grant], password: str | None) -> Account:
    """Create an account. From then on the monitor asks for credentials."""
    password_hash = None if password is None else hash_password(password)
    account = Account(checked_name(name), password_hash, tuple(grants), monitor.now())
    with monitor.store.write() as db:
        if accounts.find(db, account.name):
            raise InputError(f"name: there is an account called {account.name} already")
        if actor.kind == "no_login" and not (password and Grant("admin") in grants):
            raise InputError("the first account turns the login on, so make it an admin of all projects")
        accounts.save(db, account)
        require_credentials(db)
        audit.record(db, actor, "user.add", monitor.now(), target=account.name, detail=describe_grants(grants))
    return account


def set_roles(monitor: Monitor, actor: Actor, name: str, grants: Sequence[Grant], *, keep: bool = False) -> Account:
    """Replace a person's roles or, with `keep`, add to them. It applies from their next request."""
    with monitor.store.write() as db:
        account = _existing(db, name)
        account = replace(account, grants=tuple(dict.fromkeys((*(account.grants if keep else ()), *grants))))
        if _is_own(actor, account) and Grant("admin") not in account.grants:
            raise InputError("you cannot take away your own admin role; ask another admin")
        accounts.save(db, account)
        roles = describe_grants(account.grants)
        audit.record(db, actor, "user.set_roles", monitor.now(), target=account.name, detail=roles)
    return account


def set_password(monitor: Monitor, actor: Actor, name: str, password: str) -> Account:
    """Change a person's password, and end all their logins."""
    password_hash = hash_password(password)
    with monitor.store.write() as db:
        accounts.save(db, account := replace(_existing(db, name), password_hash=password_hash))
        logins.remove(db, logins.of_person(db, name, monitor.now()))
        audit.record(db, actor, "user.set_password", monitor.now(), target=account.name)
    return account


def remove_account(monitor: Monitor, actor: Actor, name: str) -> None:
    """Remove an account, and end its logins. The person's labels and audit entries stay."""
    with monitor.store.write() as db:
        if _is_own(actor, account := _existing(db, name)):
            raise InputError("you cannot remove your own account; ask another admin")
        accounts.save(db, replace(account, password_hash=None, grants=(), removed=True))
        logins.remove(db, logins.of_person(db, name, monitor.now()))
        audit.record(db, actor, "user.remove", monitor.now(), target=account.name)


def _existing(db: Connection, name: str) -> Account:
    if not (account := accounts.find(db, name)):
        raise UnknownNameError("there is no account with that name; `turnwatch users` lists them")
    return account


def _is_own(actor: Actor, account: Account) -> bool:
    return actor.kind in ("account", "proxy") and accounts.fold_name(actor.name) == accounts.fold_name(account.name)
