"""Listing alerts."""

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark

app = typer.Typer()


@app.command()
def alerts(
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List alerts, past ones too."""
    from monitor.alerts.records import list_alerts
    from monitor.report.scope import scope_of

    with opened(config) as monitor, monitor.store.read() as db:
        records = list_alerts(db, scope_of(monitor.now(), since, until, project, environment))
    if as_json:
        print_json(records)
    elif records:
        print_table(
            ["id", "state", "since", "what"], ([a["id"], a["state"], a["since"][:19], a["summary"]] for a in records)
        )
    else:
        remark("No alerts.")
