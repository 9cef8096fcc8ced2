"""The `ingest` command, which imports files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import typer

from monitor.cli.options import AsJson, ConfigFile, opened
from monitor.cli.output import print_json, remark

if TYPE_CHECKING:
    from monitor.ingest.files import ImportResult, Options
    from monitor.runtime.context import Monitor

app = typer.Typer()
MAX_LINES_REPORTED = 100


@app.command()
def ingest(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, allow_dash=True)],
    mapped: Annotated[
        list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field. Repeatable.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Put everything into this project.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How to read an ambiguous date such as 01/02/2026."),
    ] = None,
    timezone: Annotated[str, typer.Option(help="The time zone for times that have none, such as Europe/Kyiv.")] = "UTC",
    encoding: Annotated[
        str | None, typer.Option(help="The files' encoding, such as cp1251, if it is not UTF-8 or UTF-16.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Import turns, conversations, feedback, OTLP JSON or Langfuse exports. `-` is standard input.

    Files may be JSON Lines, JSON, CSV or TSV, and gzipped. Importing one twice changes nothing.
    """
    from monitor.ingest.files import Options
    from monitor.ingest.files.fields import columns_for
    from monitor.ingest.files.times import Times

    times = Times(_zone(timezone), dates == "day-first" if dates else None)
    options, flawed = Options(columns_for(mapped or ()), times, encoding, project), False
    with opened(config) as monitor:
        for path in files:
            outcome = _import(monitor, path, options)
            _summarise(path, outcome)
            if as_json:
                counts = {kind: outcome.read[kind] for kind in ("turns", "spans", "feedback")}
                ending = {"new": outcome.new, "bad_lines": outcome.bad_lines, "error": outcome.stopped}
                print_json([{"file": typer.format_filename(path)} | counts | ending])
            flawed |= bool(outcome.bad_lines or outcome.stopped)
    if flawed:
        raise typer.Exit(2)


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise typer.BadParameter("expected a name such as Europe/Kyiv", param_hint="--timezone") from None


def _import(monitor: "Monitor", path: Path, options: "Options") -> "ImportResult":
    from monitor.ingest.files import ImportResult, import_file

    reported = count()

    def complain(line: int, cause: str) -> None:
        if next(reported) < MAX_LINES_REPORTED:
            remark(f"{path}, line {line}: {cause}")

    try:
        with _reading(path) as file:
            return import_file(monitor, file, path.name, options, complain)
    except OSError as error:
        return ImportResult(stopped=error.strerror or "it cannot be read")


@contextmanager
def _reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`. On a terminal, a progress bar shows how much has been read."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    is_piped = str(path) == "-"
    with (
        open(sys.stdin.fileno() if is_piped else path, "rb", closefd=not is_piped) as file,
        Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar,
    ):
        size = None if is_piped else path.stat().st_size or None
        task = bar.add_task(escape(path.name), total=size)
        yield bar.wrap_file(file, task_id=task) if size else file


def _summarise(path: Path, outcome: "ImportResult") -> None:
    if outcome.stopped:
        remark(f"{path}: {outcome.stopped}")
    for cause, number in outcome.refused.items():
        remark(f"{path}: {number:,} not stored: {cause}")
    if outcome.unused_columns:
        names = ", ".join(outcome.unused_columns)
        remark(f"{path}: columns left out: {names}. To keep one, add --map FIELD=COLUMN or --map metadata.KEY=COLUMN")
    if outcome.lacks_answers:
        remark(f"{path}: no column holds answers, so they are not checked. If one does, add --map output=COLUMN")
    names_of = {"turns": "turns", "spans": "spans", "feedback": "pieces of feedback"}
    read = " and ".join(f"{outcome.read[kind]:,} {name}" for kind, name in names_of.items() if outcome.read[kind])
    new = f", {outcome.new:,} new" if outcome.read["turns"] or outcome.read["spans"] else ""
    hidden = f" (the first {MAX_LINES_REPORTED} are shown)" if outcome.bad_lines > MAX_LINES_REPORTED else ""
    remark(f"{path}: {read or 'nothing'} read{new}, {outcome.bad_lines:,} bad lines{hidden}")
