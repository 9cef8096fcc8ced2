"""The `judge` command, which tries a judge or has it judge past turns."""

from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()


@app.command()
def judge(
    name: Annotated[str, typer.Argument(help="The name of a configured judge.")],
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Judge the period's sampled turns, and store the verdicts.")
    ] = False,
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Judge again the recent turns that the judge's last version judged.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Backfill through the provider's batch API: half price, but up to a day.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many recent turns to try it on.")] = 20,
    rate: Annotated[float | None, typer.Option(help="In a backfill, judge at least this share of turns.")] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Start a backfill without asking to confirm its cost.")
    ] = False,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Try a judge on recent turns without storing its verdicts, or have it judge a past period."""
    from monitor.cli import judging
    from monitor.core.errors import InputError
    from monitor.evaluation.backfill import baseline_period
    from monitor.store.scope import parse_scope
    from monitor.store.turn_lists import TurnFilter

    if rate is not None and not (0 < rate <= 1 and (backfill or baseline)):
        raise InputError("--rate: expected a share above 0 and at most 1, with --backfill or --baseline")
    if batch and not (backfill or baseline):
        raise InputError("--batch goes with --backfill or --baseline")
    if baseline and since:
        raise InputError("--baseline picks its own start; use --backfill with --since")
    with opened(config) as monitor:
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        wanted = TurnFilter(scope.projects, scope.since, scope.until, scope.project, scope.environment)
        if backfill or baseline:
            wanted = baseline_period(monitor, name, wanted) if baseline else wanted
            judging.run_backfill(monitor, name, wanted, rate, batch=batch, yes=yes, as_json=as_json)
        else:
            judging.try_out(monitor, name, wanted, limit, as_json=as_json)
