"""Accounts, tokens and the audit trail, over the API."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from monitor.access import accounts, logins, tokens
from monitor.access.accounts import AccountRecord, RoleRecord, account_record, checked_grant
from monitor.access.audit_trail import CURSOR, AuditFilter, AuditPage, read_audit
from monitor.access.tokens import CreatedToken, TokenRecord, token_record
from monitor.core.roles import Grant
from monitor.store import accounts as stored_accounts
from monitor.store import tokens as stored_tokens
from monitor.store.tokens import TokenRole
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["access"])


class AccountRoles(BaseModel, extra="forbid"):
    """All of a person's roles."""

    roles: Annotated[list[RoleRecord], Field(min_length=1, max_length=100)]

    def grants(self) -> list[Grant]:
        """Return the roles as grants. Raises InputError."""
        return [checked_grant(entry.role, entry.projects) for entry in self.roles]


class NewAccount(AccountRoles):
    """An account to add. Without a password, it only gives roles to someone whom the proxy logs in."""

    name: str
    password: str | None = None


class NewPassword(BaseModel, extra="forbid"):
    """A password of at least 8 characters."""

    password: str


class NewToken(BaseModel, extra="forbid"):
    """A token to create. Without `projects` it reaches all, except that a sender writes to `default`."""

    name: str
    role: TokenRole
    projects: list[str] | None = None


class AccountList(BaseModel):
    """All accounts."""

    items: list[AccountRecord]
    next: None = None


class TokenList(BaseModel):
    """All created tokens."""

    items: list[TokenRecord]
    next: None = None


@router.get("/users")
@needs("admin", all_projects=True)
def list_accounts(monitor: TheMonitor) -> AccountList:
    """The accounts, with their roles."""
    with monitor.store.read() as db:
        return AccountList(items=list(map(account_record, stored_accounts.read(db))))


@router.post("/users", status_code=201)
@needs("admin", all_projects=True)
def add_account(monitor: TheMonitor, actor: TheActor, given: NewAccount) -> AccountRecord:
    """Add an account."""
    return account_record(accounts.add_account(monitor, actor, given.name, given.grants(), given.password))


@router.put("/users/{name}/roles")
@needs("admin", all_projects=True)
def set_roles(monitor: TheMonitor, actor: TheActor, name: str, given: AccountRoles) -> AccountRecord:
    """Replace a person's roles."""
    return account_record(accounts.set_roles(monitor, actor, name, given.grants()))


@router.put("/users/{name}/password", status_code=204)
@needs("admin", all_projects=True)
def set_password(monitor: TheMonitor, actor: TheActor, name: str, given: NewPassword) -> None:
    """Change a person's password, which ends their logins."""
    accounts.set_password(monitor, actor, name, given.password)


@router.delete("/users/{name}/logins", status_code=204)
@needs("admin", all_projects=True)
def end_logins(monitor: TheMonitor, actor: TheActor, name: str) -> None:
    """End all of a person's logins, by account or single sign-on."""
    logins.log_out_everywhere(monitor, actor, name)


@router.delete("/users/{name}", status_code=204)
@needs("admin", all_projects=True)
def remove_account(monitor: TheMonitor, actor: TheActor, name: str) -> None:
    """Remove an account, which ends its logins."""
    accounts.remove_account(monitor, actor, name)


@router.get("/tokens")
@needs("admin", all_projects=True)
def list_tokens(monitor: TheMonitor) -> TokenList:
    """The created tokens, without their secrets. Tokens from the settings are not listed."""
    with monitor.store.read() as db:
        return TokenList(items=list(map(token_record, stored_tokens.read(db))))


@router.post("/tokens", status_code=201)
@needs("admin", all_projects=True)
def create_token(monitor: TheMonitor, actor: TheActor, given: NewToken) -> CreatedToken:
    """Create a token. Only this reply shows its secret."""
    return tokens.create_token(monitor, actor, given.name, given.role, given.projects)


@router.delete("/tokens/{name}", status_code=204)
@needs("admin", all_projects=True)
def revoke_token(monitor: TheMonitor, actor: TheActor, name: str) -> None:
    """Revoke a created token."""
    tokens.revoke_token(monitor, actor, name)


@router.get("/audit")
@needs("admin")
def list_audit_entries(
    monitor: TheMonitor,
    scope: TheScope,
    wanted: Annotated[AuditFilter, Depends()],
    cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> AuditPage:
    """Who did what, oldest first. An admin of some projects gets only the entries of those projects."""
    return read_audit(monitor, scope, wanted, cursor, limit)
