"""The `turns` command, which lists or exports turns."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.actor import command_actor
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS
from monitor.core.text.plurals import counted

if TYPE_CHECKING:
    from monitor.runtime.context import Monitor
    from monitor.store.turn_lists import TurnFilter

app = typer.Typer()
Values = list[str] | None
Segment = Annotated[Values, typer.Option(rich_help_panel="Segments")]


@app.command()
def turns(
    context: typer.Context,
    search: Annotated[
        list[str] | None, typer.Option(help="Words, an order number, an id, an e-mail address or a phone.")
    ] = None,
    judge: Annotated[Values, typer.Option(help="Only turns with a verdict from this judge.")] = None,
    verdict: Annotated[Values, typer.Option(help="Only turns with this verdict, such as fail.")] = None,
    signal: Annotated[Values, typer.Option(help="Only turns with this signal.")] = None,
    outcome: Annotated[
        list[str] | None, typer.Option(help="Only turns with this good sign, such as thumbs_up.")
    ] = None,
    user: Annotated[Values, typer.Option(help="Only this user's turns; the id as sent or as stored.")] = None,
    session: Annotated[Values, typer.Option(help="Only this session's turns.")] = None,
    tag: Segment = None,
    topic: Segment = None,
    release: Segment = None,
    prompt: Segment = None,
    model: Segment = None,
    language: Segment = None,
    tool: Segment = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Only turns with this value of a key listed in segments.metadata.",
            rich_help_panel="Segments",
        ),
    ] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a table here instead: .parquet, .csv or .jsonl.")
    ] = None,
    continues: Annotated[
        bool, typer.Option("--continue", help="With --out, write only the turns that the last run did not.")
    ] = False,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List or export the matching turns, oldest first.

    If you repeat --tag or --tool, a turn must have all of the values. For any other filter, one is enough.
    """
    from monitor.access.audited_reads import record_lookups
    from monitor.store import turn_lists
    from monitor.store.scope import parse_scope
    from monitor.turns.query import TurnQuery, filter_of
    from monitor.turns.records import turn_records

    def records() -> Iterator[dict[str, Any]]:
        after = None
        while heads := turn_lists.page(db, wanted, after=after, limit=500):
            yield from turn_records(db, heads)
            after = (heads[-1].time, heads[-1].pk)

    if continues and not out:
        raise InputError("--continue needs --out")
    with opened(config) as monitor:
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        query = TurnQuery.from_pairs([*_filters(context.params), ("project", project)])
        wanted = filter_of(monitor, scope, query)
        record_lookups(monitor, command_actor(), query)
        if out:
            given = [*sorted(_filters(context.params)), since, until, project, environment]
            _export(monitor, wanted, out, given, continues=continues)
            return
        with monitor.store.read() as db:
            if as_json:
                print_json(records())
            else:
                print_table(["time", "id", "input", "failed", "signals"], map(_row, records()))


def _export(monitor: "Monitor", wanted: "TurnFilter", out: Path, given: list[Any], *, continues: bool) -> None:
    from monitor.access.audited_reads import record_export
    from monitor.maintenance.turn_export import export_turns
    from monitor.privacy.key import keyed_hash

    # Keyed, since a filter may name a customer.
    filters = keyed_hash(monitor.key, "export", repr(given))
    record_export(monitor, command_actor(), "turns", wanted.projects.narrowed_to(wanted.project))
    result = export_turns(monitor, wanted, out, filters=filters, continues=continues)
    if result.written or not continues:
        remark(f"Wrote {counted(result.written, 'turn')} to {result.path}.")
    else:
        remark("No new turns.")
    if result.waiting:
        remark(f"Left for the next run, until they are built and judged: {counted(result.waiting, 'trace')}.")


def _filters(options: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, values in options.items():
        for value in values if isinstance(values, list | tuple) else ():
            if name != "metadata":
                yield name, value
            elif "=" in value:
                key, _, text = value.partition("=")
                yield "metadata." + key.removeprefix("metadata."), text
            else:
                raise InputError("--metadata: expected KEY=VALUE, such as plan=free")


def _row(turn: dict[str, Any]) -> list[str]:
    failed = [v["judge"] for v in turn["verdicts"] if v["status"] == "fail" and not v["superseded"]]
    text = "(text expired)" if turn["expired"] else turn["input"][:60]
    return [turn["time"][:19], turn["id"], text, ", ".join(failed), ", ".join(turn["signals"])]
