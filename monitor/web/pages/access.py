"""The pages for people, tokens, the audit trail and one's own account."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from monitor.access import accounts, logins, tokens
from monitor.access.audit_trail import CURSOR, AuditFilter, read_audit
from monitor.access.secrets import SHORTEST_PASSWORD
from monitor.core.roles import ROLES, Grant, Role, describe_grants, describe_role
from monitor.store import accounts as stored_accounts
from monitor.store import logins as stored_logins
from monitor.store import tokens as stored_tokens
from monitor.store.scope import parse_scope
from monitor.store.tokens import TokenRole
from monitor.web.access.credentials import set_login_cookie
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheProjects
from monitor.web.pages.view import TheView, View, page_router

router, commands = page_router(), APIRouter()
AUDIT_PAGE_SIZE = 100


@router.get("/people")
@needs("admin", all_projects=True)
def people_page(view: TheView) -> Response:
    """List the accounts, and the people who are logged in through single sign-on."""
    with view.monitor.store.read() as db:
        listed, current = stored_accounts.read(db), stored_logins.read(db, view.now)
        by_sso = {x.name: logins.caller_of(view.monitor, db, x) for x in current if x.kind == "sso"}
    return _render(
        view,
        "people",
        accounts=listed,
        logged_in={login.name: login.created for login in current if login.kind != "shared_password"},
        by_sso=[caller for caller in by_sso.values() if caller],
    )


@router.get("/tokens")
@needs("admin", all_projects=True)
def tokens_page(view: TheView) -> Response:
    """List the created tokens."""
    access = view.monitor.config.access
    with view.monitor.store.read() as db:
        listed = stored_tokens.read(db)
    configured = len(access.ingest_tokens) + len(access.read_tokens) + len(access.admin_tokens)
    return _render(view, "tokens", tokens=listed, configured=configured)


@router.get("/audit")
@needs("admin")
def audit_page(
    view: TheView,
    projects: TheProjects,
    wanted: Annotated[AuditFilter, Depends()],
    cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
) -> Response:
    """List the audit trail of the projects that the reader administers, newest first."""
    scope = parse_scope(projects, view.now, None, None)
    page = read_audit(view.monitor, scope, wanted, cursor, AUDIT_PAGE_SIZE, newest_first=True)
    return _render(view, "audit", page=page, wanted=wanted)


@router.get("/account")
@needs("viewer")
def account_page(view: TheView) -> Response:
    """Show the reader who they are logged in as, and let them change their password."""
    return _render(view, "account")


def _render(view: View, template: str, **context: object) -> Response:
    return view.render(
        template,
        roles=ROLES,
        project_names=sorted({stream.project for stream in view.streams}),
        shortest_password=SHORTEST_PASSWORD,
        describe_grants=describe_grants,
        describe_role=describe_role,
        **context,
    )


class NameForm(BaseModel):
    """Names an account or a token."""

    name: str


class ProjectsForm(NameForm):
    """`projects` is separated by commas, and empty for all projects."""

    projects: str = ""

    def project_names(self) -> list[str] | None:
        """Return the projects that were typed, or None for all."""
        return [name for name in self.projects.split(",") if name.strip()] if self.projects.strip() else None


class RoleForm(ProjectsForm):
    """A role to give, in place of the person's others or, with `keep`, beside them."""

    role: Role
    keep: bool = False

    def grants(self) -> list[Grant]:
        """Return the role as a list of one grant. Raises InputError."""
        return [accounts.checked_grant(self.role, self.project_names())]


class AccountForm(RoleForm):
    """An account to add."""

    password: str | None = None


class PasswordForm(NameForm):
    """Somebody's new password."""

    password: str


class OwnPasswordForm(BaseModel):
    """The reader's current and new passwords."""

    current: str
    password: str


class TokenForm(ProjectsForm):
    """A token to create."""

    role: TokenRole


@commands.post("/people/add")
@needs("admin", all_projects=True)
def add_account(monitor: TheMonitor, actor: TheActor, given: AccountForm) -> dict[str, str]:
    """Add an account."""
    return {
        "message": f"Added {accounts.add_account(monitor, actor, given.name, given.grants(), given.password).name}."
    }


@commands.post("/people/role")
@needs("admin", all_projects=True)
def set_role(monitor: TheMonitor, actor: TheActor, given: RoleForm) -> dict[str, str]:
    """Change a person's roles."""
    account = accounts.set_roles(monitor, actor, given.name, given.grants(), keep=given.keep)
    return {"message": f"{account.name} is {describe_grants(account.grants)}."}


@commands.post("/people/password")
@needs("admin", all_projects=True)
def set_password(monitor: TheMonitor, actor: TheActor, given: PasswordForm) -> dict[str, str]:
    """Change a person's password."""
    accounts.set_password(monitor, actor, given.name, given.password)
    return {"message": f"The password is changed, and {given.name} is logged out everywhere."}


@commands.post("/people/log-out")
@needs("admin", all_projects=True)
def end_logins(monitor: TheMonitor, actor: TheActor, given: NameForm) -> dict[str, str]:
    """End a person's logins."""
    logins.log_out_everywhere(monitor, actor, given.name)
    return {"message": f"{given.name} is logged out everywhere."}


@commands.post("/people/remove")
@needs("admin", all_projects=True)
def remove_account(monitor: TheMonitor, actor: TheActor, given: NameForm) -> dict[str, str]:
    """Remove an account."""
    accounts.remove_account(monitor, actor, given.name)
    return {"message": f"Removed {given.name}."}


@commands.post("/tokens/create")
@needs("admin", all_projects=True)
def create_token(monitor: TheMonitor, actor: TheActor, given: TokenForm) -> dict[str, str]:
    """Create a token. The page shows `secret` once."""
    created = tokens.create_token(monitor, actor, given.name, given.role, given.project_names())
    return {"message": f"Created {created.name}.", "secret": created.token}


@commands.post("/tokens/revoke")
@needs("admin", all_projects=True)
def revoke_token(monitor: TheMonitor, actor: TheActor, given: NameForm) -> dict[str, str]:
    """Revoke a token."""
    tokens.revoke_token(monitor, actor, given.name)
    return {"message": f"Revoked {given.name}."}


@commands.post("/account/password")
@needs("viewer")
def change_own_password(
    request: Request, response: Response, monitor: TheMonitor, actor: TheActor, given: OwnPasswordForm
) -> dict[str, str]:
    """Change the reader's own password. This browser stays logged in, under a new cookie."""
    login = logins.change_own_password(monitor, actor, given.current, given.password)
    set_login_cookie(monitor.config, request, response, login)
    return {"message": "Your password is changed, and your other browsers are logged out."}
