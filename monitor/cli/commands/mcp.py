"""The `mcp` command."""

import typer

from monitor.cli.options import ConfigFile, Project, opened

app = typer.Typer()


@app.command()
def mcp(project: Project = None, config: ConfigFile = None) -> None:
    """Run the read-only MCP server on standard input and output, for a coding assistant."""
    from dataclasses import replace

    from monitor.core.actor import command_actor
    from monitor.web.mcp_server.server import build_server

    actor = command_actor()
    with opened(config) as monitor:
        build_server(monitor, replace(actor, projects=actor.projects.narrowed_to(project))).run()
