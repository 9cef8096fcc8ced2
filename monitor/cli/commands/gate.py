"""The `gate` command, which tests a release against the golden file."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from monitor.cli.options import AsJson, ConfigFile
from monitor.cli.output import CONTROL, print_json, print_table, progress, remark

if TYPE_CHECKING:
    from monitor.golden.gate.application import Application
    from monitor.golden.gate.decision import GateOutcome
    from monitor.golden.gate.pairwise import Preferences

app = typer.Typer()

LONGEST_CELL = 200


def _fraction(given: str) -> float:
    """Parse a rate into a fraction. 0.9, 90 and 90% all mean the same."""
    try:
        number = float(given.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise typer.BadParameter("expected a rate such as 0.9 or 90%")
    return number / 100 if number > 1 or given.endswith("%") else number


def _percent(given: str) -> float:
    """Parse a percentage, with or without its sign."""
    try:
        number = float(given.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number < float("inf"):
        raise typer.BadParameter("expected a percentage such as 20 or 20%")
    return number


@app.command()
def gate(
    golden: Annotated[Path, typer.Argument(dir_okay=False, help="The golden file.")],
    command: Annotated[
        str | None,
        typer.Option(
            help="A command to run for each case. It reads the case as JSON, and prints the answer or a turn record."
        ),
    ] = None,
    url: Annotated[str | None, typer.Option(help="POST each case as JSON to this URL.")] = None,
    header: Annotated[list[str] | None, typer.Option(help="A header to send to --url, as 'Name: value'.")] = None,
    function: Annotated[
        str | None, typer.Option(help="Call this Python function for each case: file.py:name or module:name.")
    ] = None,
    baseline: Annotated[Path | None, typer.Option(dir_okay=False, help="Compare with this saved run.")] = None,
    save: Annotated[Path | None, typer.Option(dir_okay=False, help="Save this run as a baseline.")] = None,
    max_drop: Annotated[
        float,
        typer.Option(min=0, max=100, help="The percentage points by which a pass rate may fall below the baseline's."),
    ] = 3,
    min_pass_rate: Annotated[
        float | None, typer.Option(parser=_fraction, metavar="RATE", help="The share of cases that must pass.")
    ] = None,
    max_cost_rise: Annotated[
        float | None,
        typer.Option(
            parser=_percent, metavar="PERCENT", help="The percentage by which mean cost may exceed the baseline's."
        ),
    ] = None,
    max_latency_rise: Annotated[
        float | None,
        typer.Option(
            parser=_percent, metavar="PERCENT", help="The percentage by which median latency may exceed the baseline's."
        ),
    ] = None,
    values: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A YAML file of your own test values to use for placeholders.")
    ] = None,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="Have a model compare each answer with the baseline's.")
    ] = False,
    promote: Annotated[
        bool,
        typer.Option(
            "--promote", help="Mark known failures that are proved fixed, so that they can fail the gate from now on."
        ),
    ] = False,
    split: Annotated[Literal["dev", "holdout", "all"], typer.Option(help="Which split of the cases to run.")] = "dev",
    quick: Annotated[int | None, typer.Option(min=1, help="Run only this many cases, the same ones each time.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only cases with this tag.")] = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Run only this case. With --promote, it needs no proof beyond passing."),
    ] = None,
    judge: Annotated[list[str] | None, typer.Option(help="A judge that every case must pass too.")] = None,
    judges: Annotated[
        str | None,
        typer.Option(metavar="URL|FILE", help="Take judges from this server (token in TURNWATCH_TOKEN) or export."),
    ] = None,
    repeat: Annotated[int, typer.Option(min=1, max=100, help="Run each case this many times.")] = 1,
    workers: Annotated[int, typer.Option(min=1, max=128, help="How many cases to run at the same time.")] = 4,
    timeout: Annotated[float, typer.Option(min=0.01, help="How many seconds one case may take.")] = 60,
    markdown: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the report here as Markdown.")] = None,
    junit: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the report here as JUnit XML.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Run the golden cases against the application. Exits 1 if the gate is not met."""
    from exporters.golden import promote_cases, read_cases
    from monitor.config.loading import load_config
    from monitor.core.errors import InputError
    from monitor.golden.file_errors import as_input
    from monitor.golden.gate import judge_source, report
    from monitor.golden.gate.baseline import GateBaseline
    from monitor.golden.gate.decision import Rules
    from monitor.golden.gate.junit import junit as as_junit
    from monitor.golden.gate.replies import ApplicationCaller
    from monitor.golden.gate.run import Gate
    from monitor.golden.gate.selection import select
    from monitor.golden.grading.grader import Grader
    from monitor.golden.values_file import read_values

    with as_input():
        settings, in_file = load_config(config), read_cases(golden)
    cases = select(in_file, split, tag or (), case or (), quick)
    fixtures = read_values(values, in_file, settings.privacy) if values else {}
    saved = GateBaseline.read(baseline) if baseline else None
    rules = Rules(saved, max_drop, min_pass_rate, max_cost_rise, max_latency_rise)
    if not baseline and (max_cost_rise is not None or max_latency_rise is not None):
        raise InputError("--max-cost-rise and --max-latency-rise need --baseline")
    if pairwise and not (baseline and "default" in settings.models):
        raise InputError("--pairwise needs --baseline, and 'models.default' in the configuration")
    for path in filter(None, (save, markdown, junit)):
        if path.resolve() == golden.resolve():
            raise InputError(f"{path}: that would overwrite the golden file")
        path.parent.mkdir(parents=True, exist_ok=True)
    export = judge_source.read_judges(judges, os.environ.get("TURNWATCH_TOKEN")) if judges else None
    grader = Grader(judge_source.with_exported_judges(settings, export) if export else settings)
    caller = ApplicationCaller(_application(command, url, header or [], function), workers, timeout)
    the_gate = Gate(caller, grader, progress, fixtures, judge or (), keeps_answers=bool(save or pairwise or as_json))

    outcome, preferences = the_gate.run(cases, rules, repeat=repeat, promote=promote, named=case or ()), None
    if pairwise and rules.baseline:
        preferences = the_gate.compare_answers(outcome.results, rules.baseline, settings.models["default"].build())
    if split == "dev" and not case and (held := sum(each.split == "holdout" for each in in_file)):
        outcome.notes.append(f"The holdout ({held:,}) did not run; `--split all` includes it.")
    if export:
        outcome.notes.extend(judge_source.differences(settings, export, grader.criteria.versions()))
    if outcome.promoted:
        with as_input():
            promote_cases(golden, set(outcome.promoted))
    if save and outcome.objections and baseline and save.resolve() == baseline.resolve():
        outcome.notes.append("The baseline was kept, since this run does not meet it.")
    elif save:
        GateBaseline.of(outcome.results, grader.criteria.versions()).write(save)
    if markdown:
        markdown.write_text(report.markdown(outcome, preferences), encoding="utf-8")
    if junit:
        junit.write_bytes(as_junit(outcome, golden.name))
    if as_json:
        print_json(report.records(outcome, preferences))
        remark(report.headline(outcome))
    else:
        _show(outcome, preferences)
    if outcome.objections:
        raise typer.Exit(1)


def _application(command: str | None, url: str | None, headers: list[str], function: str | None) -> "Application":
    from monitor.core.errors import InputError
    from monitor.golden.gate import application

    if sum(map(bool, (command, url, function))) != 1:
        raise InputError("give exactly one of --command, --url and --function")
    if url:
        return application.url(url, headers)
    if headers:
        raise InputError("--header goes with --url")
    return application.command(command) if command else application.function(str(function))


def _show(outcome: "GateOutcome", preferences: "Preferences | None") -> None:
    from monitor.golden.gate.report import blocks, headline

    def shortened(text: str) -> str:
        line = " ".join(text.split())
        return line if len(line) <= LONGEST_CELL else line[: LONGEST_CELL - 1] + "…"

    for block in blocks(outcome, preferences, shortened):
        if isinstance(block, str):
            print(CONTROL.sub(" ", block))
        else:
            print_table(block.headers, block.rows)
        print()
    print(headline(outcome))
