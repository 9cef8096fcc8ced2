"""The report."""

from typing import Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark, segment_name

app = typer.Typer()


@app.command()
def report(
    by: Annotated[str | None, typer.Option(help="tag, topic, release, prompt, model, language or tool.")] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show each judge's pass rate, with its n and 95% interval."""
    from monitor.report import rates
    from monitor.report.scope import scope_of

    with opened(config) as monitor, monitor.store.read() as db:
        rows = rates.report(db, scope_of(monitor.now(), since, until, project, environment), by)
    if as_json:
        print_json(rows)
    elif rows:
        print_table(["project", "judge", "segment", "pass rate", "n", "errors", "skipped", "pending"], map(_row, rows))
    else:
        remark("No verdicts. After an import, run `turnwatch run-once`.")


def _row(row: dict[str, Any]) -> list[object]:
    rate = f"{row['pass_rate']:.1%} ({row['low']:.1%} to {row['high']:.1%})" if row["n"] else "no data"
    counts = [row[name] for name in ("n", "errors", "skipped", "pending")]
    return [f"{row['project']}/{row['environment']}", row["judge"], segment_name(row["segment"]), rate, *counts]
