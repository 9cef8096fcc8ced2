"""Listing turns."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table

app = typer.Typer()


@app.command()
def turns(
    judge: Annotated[str | None, typer.Option(help="Only turns with a verdict from this judge.")] = None,
    verdict: Annotated[str | None, typer.Option(help="Only turns with this verdict, such as fail.")] = None,
    signal: Annotated[str | None, typer.Option(help="Only turns with this signal.")] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List every matching turn, oldest first."""
    from monitor.report.scope import scope_of
    from monitor.report.turns import turn_records
    from monitor.store import listing

    def records() -> Iterator[dict[str, Any]]:
        after = None
        while heads := listing.page(db, wanted, after=after, limit=500):
            yield from turn_records(db, heads)
            after = (heads[-1].time, heads[-1].pk)

    with opened(config) as monitor, monitor.store.read() as db:
        scope = scope_of(monitor.now(), since, until, project, environment)
        wanted = listing.TurnFilter(**asdict(scope), judge=judge, verdict=verdict, signal=signal)
        if as_json:
            print_json(records())
        else:
            print_table(["time", "id", "input", "failed", "signals"], map(_row, records()))


def _row(turn: dict[str, Any]) -> list[str]:
    failed = [verdict["judge"] for verdict in turn["verdicts"] if verdict["status"] == "fail"]
    return [turn["time"][:19], turn["id"], turn["input"][:60], ", ".join(failed), ", ".join(turn["signals"])]
