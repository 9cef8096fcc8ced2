"""The `alerts` command, which lists alerts and acts on them."""

from typing import Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark, segment_name
from monitor.core.actor import command_actor
from monitor.core.clock import iso
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()
group = typer.Typer(invoke_without_command=True)
app.add_typer(group, name="alerts")

AlertId = Annotated[str, typer.Argument(metavar="ID", help="The alert's id, as `turnwatch alerts` lists it.")]
Note = Annotated[str | None, typer.Option(help="A note to keep with the alert.")]


@group.callback()
def alerts(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List firing and resolved alerts, or act on one."""
    context.obj = config
    if context.invoked_subcommand:
        return
    from monitor.alerts.records import list_alerts
    from monitor.store.scope import parse_scope

    with opened(config) as monitor:
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        with monitor.store.read() as db:
            records = list_alerts(db, scope, monitor.config.public_url)
        if as_json:
            print_json(records)
            return
        from monitor.alerts.detection.readiness import readiness

        learning = [row for row in readiness(monitor, scope) if row["state"] == "learning"]
        now = iso(monitor.now())
    if records:
        print_table(["id", "state", "since", "where", "what", "suspects"], (_row(r, now) for r in records))
    else:
        remark("No alerts.")
    for row in learning:
        place = f"{row['project']}/{row['environment']}"
        if row["catching_up"]:
            remark(f"{row['judge']} in {place} is catching up: its stored verdicts are still to be read.")
        else:
            remark(f"{row['judge']} in {place} is still learning: it needs {row['verdicts_needed']} more verdicts.")


def _row(alert: dict[str, Any], now: str) -> list[str]:
    state = "acknowledged" if alert["state"] == "firing" and alert["acknowledged_at"] else alert["state"]
    state += ", silenced" if (alert["silenced_until"] or "") > now else ""
    place = f"{alert['project']}/{alert['environment']}" if alert["project"] else "everywhere"
    suspects = map(segment_name, alert["suspects"][:3])
    return [alert["id"], state, alert["since"][:16].replace("T", " "), place, alert["summary"], "; ".join(suspects)]


@group.command()
def acknowledge(context: typer.Context, alert_id: AlertId, note: Note = None, config: ConfigFile = None) -> None:
    """Record that someone is working on an alert, which stops its reminders."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        remark(f"Acknowledged: {actions.acknowledge(monitor, command_actor(), alert_id, note)['summary']}")


@group.command()
def silence(
    context: typer.Context,
    alert_id: AlertId,
    hours: Annotated[float, typer.Option(help="How many hours the silence lasts. 0 ends it.")] = 24,
    note: Note = None,
    config: ConfigFile = None,
) -> None:
    """Stop notices about the alert's judge or measure for some hours."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        until = actions.silence(monitor, command_actor(), alert_id, hours, note)["silenced_until"]
    remark(f"Silenced until {until[:16].replace('T', ' ')} UTC." if until else "The silence has ended.")


@group.command()
def silences(context: typer.Context, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List the silences in force. `silence ID --hours 0` ends one."""
    from monitor.alerts.silences import list_silences
    from monitor.store.scope import Scope

    with opened(config or context.obj) as monitor, monitor.store.read() as db:
        found = list_silences(db, Scope(ALL_PROJECTS), monitor.now())
    if as_json:
        print_json(one.model_dump() for one in found)
    elif found:
        rows = ([s.alert, s.until[:16], s.project and f"{s.project}/{s.environment}", s.covers] for s in found)
        print_table(["alert", "until (UTC)", "where", "covers"], rows)
    else:
        remark("No silence is in force.")


@group.command()
def accept(context: typer.Context, alert_id: AlertId, note: Note = None, config: ConfigFile = None) -> None:
    """Resolve an alert by accepting the new level as normal."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        remark(f"Accepted as normal: {actions.accept(monitor, command_actor(), alert_id, note)['summary']}")
