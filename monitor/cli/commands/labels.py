"""Commands that import, list and take back people's labels."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.actor import command_actor
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()
labels = typer.Typer(no_args_is_help=True, help="People's pass or fail on turns.")
app.add_typer(labels, name="labels")

MOST_COMPLAINTS = 20


@labels.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True)],
    random: Annotated[
        bool, typer.Option("--random", help="Declare that the labelled turns were picked at random.")
    ] = False,
    judge: Annotated[str | None, typer.Option(help="The judge, for rows that name none.")] = None,
    by: Annotated[str | None, typer.Option(help="Who gave the labels, for rows that do not say.")] = None,
    project: Annotated[str | None, typer.Option(help="The project, for rows that name none.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's encoding, if not Unicode.")] = None,
    config: ConfigFile = None,
) -> None:
    """Import JSON Lines or CSV with turn_id and label. `-` is standard input."""
    from monitor.review.label_files import import_labels

    defaults = {"random": random, "judge": judge, "by": by, "project": project}
    with opened(config) as monitor, nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as data:
        done = import_labels(monitor, command_actor(), data, file.name, encoding, defaults)
    for line, cause in sorted(done.bad_lines.items())[:MOST_COMPLAINTS]:
        remark(f"{file}, line {line}: {cause}")
    remark(f"{file}: {done.read:,} labels read, {done.changed:,} new or changed, {len(done.bad_lines):,} bad lines")
    if done.blank:
        remark(f"{done.blank:,} rows have no label yet, and were left out.")
    if done.bad_lines:
        raise typer.Exit(2)


@labels.command("list")
def list_(
    judge: Annotated[str | None, typer.Option(help="Only labels for this judge.")] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List labels, oldest turn first. `labels import` reads the JSON back."""
    from monitor.review.labels import list_labels
    from monitor.store.scope import parse_scope

    with opened(config) as monitor, monitor.store.read() as db:
        rows = list_labels(db, parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment), judge)
    if as_json:
        print_json(rows)
    elif rows:
        headers = ["turn_id", "judge", "label", "picked_at_random", "settles", "category", "by", "note"]
        print_table(headers, ([row[name] for name in headers] for row in rows))
    else:
        remark("No labels.")


@labels.command()
def undo(
    turn_id: str,
    judge: Annotated[str | None, typer.Option(help="The label's judge, unless it is an overall one.")] = None,
    by: Annotated[str | None, typer.Option(help="Whose label to remove. By default, the turn's latest label.")] = None,
    project: Project = None,
    config: ConfigFile = None,
) -> None:
    """Remove a label, and restore the earlier one that it replaced."""
    from monitor.core.errors import InputError
    from monitor.review.labels import person_to_undo, undo_label

    with opened(config) as monitor:
        actor = command_actor()
        if not undo_label(monitor, actor, turn_id, judge, project, person=person_to_undo(monitor, actor, by)):
            raise InputError("that turn has no such label" + ("" if judge else "; name its judge with --judge"))
