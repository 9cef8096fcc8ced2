"""The `users` command, which manages people's accounts."""

import sys
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.actor import command_actor
from monitor.core.errors import InputError
from monitor.core.roles import Role, describe_grants

app = typer.Typer()
group = typer.Typer(invoke_without_command=True)
app.add_typer(group, name="users")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name that the person logs in with.")]
TheRole = Annotated[Role, typer.Option(help="A viewer reads, a reviewer also labels, an admin also erases.")]
InProjects = Annotated[
    list[str] | None, typer.Option("--project", help="Only in this project. Repeat it for more. By default, in all.")
]
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@group.callback()
def users(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List people's accounts, or change one."""
    context.obj = config
    if not context.invoked_subcommand:
        list_accounts(context, as_json, config)


@group.command("list")
def list_accounts(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List the accounts, with their roles."""
    from monitor.access.accounts import account_record
    from monitor.store import accounts

    with opened(config or context.obj) as monitor, monitor.store.read() as db:
        listed = accounts.read(db)
    if as_json:
        print_json(account_record(account).model_dump() for account in listed)
    elif listed:
        print_table(["name", "roles"], ([account.name, describe_grants(account.grants)] for account in listed))
    else:
        remark("Nobody has an account. Add one with `turnwatch users add NAME --role admin`.")


@group.command()
def add(
    context: typer.Context,
    name: Name,
    role: TheRole,
    projects: InProjects = None,
    password_stdin: FromStdin = False,
    no_password: Annotated[
        bool, typer.Option("--no-password", help="Set no password, for someone who logs in through your proxy.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Add an account. It asks for the password, unless that comes from standard input."""
    from monitor.access.accounts import add_account, checked_grant
    from monitor.access.requirement import access_warnings

    if no_password and password_stdin:
        raise InputError("give either --no-password or --password-stdin")
    grants = [checked_grant(role, projects or None)]
    with opened(config or context.obj) as monitor:
        password = None if no_password else _read_password(password_stdin)
        remark(
            f"Added {add_account(monitor, command_actor(), name, grants, password).name}: {describe_grants(grants)}."
        )
        for warning in access_warnings(monitor):
            remark(f"Note: {warning}.")


@group.command()
def set_role(
    context: typer.Context,
    name: Name,
    role: TheRole,
    projects: InProjects = None,
    keep: Annotated[bool, typer.Option("--keep", help="Keep the person's other roles too.")] = False,
    config: ConfigFile = None,
) -> None:
    """Give a person a role, in place of those that they have."""
    from monitor.access.accounts import checked_grant, set_roles

    with opened(config or context.obj) as monitor:
        account = set_roles(monitor, command_actor(), name, [checked_grant(role, projects or None)], keep=keep)
    remark(f"{account.name} is {describe_grants(account.grants)}.")


@group.command()
def set_password(
    context: typer.Context, name: Name, password_stdin: FromStdin = False, config: ConfigFile = None
) -> None:
    """Change a person's password, which ends their logins."""
    from monitor.access import accounts

    with opened(config or context.obj) as monitor:
        account = accounts.set_password(monitor, command_actor(), name, _read_password(password_stdin))
    remark(f"The password is changed, and {account.name} is logged out everywhere.")


@group.command()
def log_out(context: typer.Context, name: Name, config: ConfigFile = None) -> None:
    """End all of a person's logins, by account or single sign-on."""
    from monitor.access.logins import log_out_everywhere

    with opened(config or context.obj) as monitor:
        remark(f"Logins ended: {log_out_everywhere(monitor, command_actor(), name)}.")


@group.command()
def remove(context: typer.Context, name: Name, config: ConfigFile = None) -> None:
    """Remove an account, which ends its logins. The person's labels stay."""
    from monitor.access.accounts import remove_account

    with opened(config or context.obj) as monitor:
        remove_account(monitor, command_actor(), name)
    remark(f"Removed {name}.")


@group.command()
def disable_login(context: typer.Context, config: ConfigFile = None) -> None:
    """Stop requiring a login. Every account and token must be removed first."""
    from monitor.access.requirement import stop_requiring_credentials

    with opened(config or context.obj) as monitor:
        stop_requiring_credentials(monitor, command_actor())
    remark("From its next start, Turnwatch asks for no login and listens on loopback only.")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        # An editor or a shell adds a line ending, and on Windows a byte order mark.
        return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    if not sys.stdin.isatty():
        raise InputError("there is no terminal to ask for the password on; add --password-stdin")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
