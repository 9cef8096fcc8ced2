"""The `compare` command, which compares two releases or other segments."""

from typing import Annotated, Any

import typer

from monitor.cli.options import DIMENSION_CHOICES, AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()


@app.command()
def compare(
    before: Annotated[str, typer.Argument(help="The earlier value, such as v1.")],
    after: Annotated[str, typer.Argument(help="The later value, such as v2.")],
    by: Annotated[str, typer.Option(help=f"{DIMENSION_CHOICES}.")] = "release",
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Compare two releases or other segments on pass rates, signals and outcomes, allowing for traffic mix."""
    from monitor.metrics.comparison import compare_values
    from monitor.store.scope import parse_scope

    with opened(config) as monitor, monitor.store.read() as db:
        monitor.config.segments.check_dimension("by", by)
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        rows = [
            row.model_dump() for row in compare_values(db, scope, monitor.config.segments.dimensions, by, before, after)
        ]
    if as_json:
        print_json(rows)
        return
    shown = (row for row in rows if row["before"] or row["after"] or not row["signal"])
    print_table(["project", "measure", before, after, "like for like, in points", "finding"], map(_row, shown))
    if any(row["mix_shifted"] for row in rows):
        remark("The mix of traffic moved, so the two raw rates may mislead.")
    if confounded := sorted({name for row in rows for name in row["confounded_with"]}):
        remark(f"These changed together with the {by}, so their effects cannot be told apart: {', '.join(confounded)}.")


def _row(row: dict[str, Any]) -> list[str]:
    rates = [
        f"{row[side]:.1%} of {row[f'n_{side}']:,}" if row[f"n_{side}"] else "no data" for side in ("before", "after")
    ]
    difference = "too little in common"
    if row["difference"] is not None:
        difference = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * row[name] for name in ("difference", "low", "high")))
    name = row["judge"] or row["signal"] or row["outcome"]
    return [f"{row['project']}/{row['environment']}", name, *rates, difference, row["finding"]]
