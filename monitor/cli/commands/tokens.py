"""The `tokens` command, which manages tokens for programs."""

from typing import Annotated, Literal

import typer

from monitor.cli.options import AsJson, ConfigFile, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.actor import command_actor
from monitor.core.roles import describe_role

app = typer.Typer()
group = typer.Typer(invoke_without_command=True)
app.add_typer(group, name="tokens")

Name = Annotated[str, typer.Argument(metavar="NAME", help="What the audit trail calls the token.")]


@group.callback()
def tokens(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List the tokens for programs, or create or revoke one."""
    context.obj = config
    if not context.invoked_subcommand:
        list_tokens(context, as_json, config)


@group.command("list")
def list_tokens(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List the created tokens, without their secrets."""
    from monitor.access.tokens import token_record
    from monitor.store import tokens as stored_tokens

    with opened(config or context.obj) as monitor, monitor.store.read() as db:
        listed = list(map(token_record, stored_tokens.read(db)))
    if as_json:
        print_json(token.model_dump() for token in listed)
    elif listed:
        rows = ([t.name, describe_role(t.role, t.projects), t.created[:10], t.created_by] for t in listed)
        print_table(["name", "role", "created", "by"], rows)
    else:
        remark("No token has been created. Those in the settings are not listed.")


@group.command()
def create(
    context: typer.Context,
    name: Name,
    role: Annotated[
        Literal["sender", "viewer", "reviewer", "admin"], typer.Option(help="A sender only sends traces and feedback.")
    ],
    projects: Annotated[
        list[str] | None,
        typer.Option(
            "--project", help="Only this project; repeat for more. By default all, or `default` for a sender."
        ),
    ] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Create a token and print it. It works at once, and cannot be shown again."""
    from monitor.access.requirement import access_warnings
    from monitor.access.tokens import create_token

    with opened(config or context.obj) as monitor:
        created = create_token(monitor, command_actor(), name, role, projects or None)
        if as_json:
            print_json([created.model_dump()])
        else:
            print(created.token)
        remark(f"Created {created.name}: {describe_role(role, created.projects)}. It cannot be shown again.")
        for warning in access_warnings(monitor):
            remark(f"Note: {warning}.")


@group.command()
def revoke(context: typer.Context, name: Name, config: ConfigFile = None) -> None:
    """Revoke a token. It stops working at once."""
    from monitor.access.tokens import revoke_token

    with opened(config or context.obj) as monitor:
        revoke_token(monitor, command_actor(), name)
    remark(f"Revoked {name}.")
