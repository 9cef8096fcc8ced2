"""The command that compares a judge with people's labels."""

from collections import Counter
from typing import Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()

FIGURES = ("agreement", "kappa", "sensitivity", "specificity")
MOST_LISTED = 25


@app.command()
def calibrate(
    judge: str,
    question: Annotated[str | None, typer.Option(help="Score this wording instead, and store nothing.")] = None,
    passes_when: Annotated[
        str | None, typer.Option(help="Score this description of a pass instead, and store nothing.")
    ] = None,
    fails_when: Annotated[
        str | None, typer.Option(help="Score this description of a fail instead, and store nothing.")
    ] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Compare a judge with people's labels. It first judges the labelled turns that it has not seen."""
    from monitor.pipeline import settle_all
    from monitor.review.calibration import calibration, current_series
    from monitor.review.scoring import judge_labelled, try_rewording
    from monitor.store.scope import parse_scope

    def announce(count: int) -> None:
        remark(f"Asking the model about {count:,} labelled turns, within the daily budget.")

    given = {"question": question, "passes_when": passes_when, "fails_when": fails_when}
    wording = {name: text for name, text in given.items() if text}
    with opened(config) as monitor:
        scope, series = (
            parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment),
            current_series(monitor, ALL_PROJECTS, judge),
        )
        settle_all(monitor)
        reworded = try_rewording(monitor, series, wording, scope, announce) if wording else None
        for cause, count in Counter(judge_labelled(monitor, series, scope, announce)).most_common(3):
            remark(f"{count:,} turns could not be judged: {cause}")
        with monitor.store.read() as db:
            current = calibration(db, series, scope, monitor.now())
    if as_json:
        print_json([reworded | {"current": _summary(current)} if reworded else current])
    else:
        _print(reworded or current, current if reworded else None)


def _summary(record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in ("version", "labels", *FIGURES, "intervals", "listed", "held_out")}


def _print(record: dict[str, Any], before: dict[str, Any] | None) -> None:
    from monitor.review.agreement import describe_agreement
    from monitor.review.length_bias import describe_length_bias

    cells = record["confusion"]
    print(f"{record['judge']} agrees with {cells['both_pass'] + cells['both_fail']:,} of {record['labels']:,} labels.")
    if record["labels"]:
        print(
            f"It missed {cells['missed']:,} failures, and raised {cells['false_alarms']:,} false alarms.\n", flush=True
        )
        parts = {"all": record, "listed": record["listed"], "held out": record["held_out"]}
        if before:
            parts |= {"all, as configured": before, "held out, as configured": before["held_out"]}
        rows = ([name, part["labels"], *(_figure(part, x) for x in FIGURES)] for name, part in parts.items())
        print_table(["part", "labels", *FIGURES], rows)
    if people := record["between_people"]:
        print(f"\n{describe_agreement(people)}")
    if record["disputed"]:
        print(f"Disagreements between people that wait to be settled in Review: {record['disputed']:,}.")
    if unscored := [f"{count:,} {cause}" for cause, count in record["unscored"].items() if count]:
        print(f"\nNot scored: {', '.join(unscored)}.")
    print("\n" + "\n".join((["Fit for use."] if record["fit"] else []) + record["warnings"]), flush=True)
    if bias := record["length_bias"]:
        print(describe_length_bias(bias), flush=True)
    if listed := record["disagreements"]:
        print(f"\nDisagreements outside the held-out part ({len(listed):,}; --json has them all):", flush=True)
        headers = ["turn_id", "label", "verdict", "reason", "note"]
        print_table(headers, ([row[name] for name in headers] for row in listed[:MOST_LISTED]))


def _figure(part: dict[str, Any], name: str) -> str:
    return "" if part[name] is None else "{:.2f} ({:.2f} to {:.2f})".format(part[name], *part["intervals"][name])
