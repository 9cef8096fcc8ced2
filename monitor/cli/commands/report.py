"""The `report` command, which prints pass rates and figures about traffic."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import typer

from monitor.cli.options import DIMENSION_CHOICES, AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark, segment_name
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()

Row = dict[str, Any]


@app.command()
def report(
    by: Annotated[str | None, typer.Option(help=f"{DIMENSION_CHOICES}.")] = None,
    traffic: Annotated[
        bool, typer.Option("--traffic", help="Only signals, feedback, outcomes, latency and cost.")
    ] = False,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show each judge's pass rate, then signals, outcomes, latency and cost. --json prints one of the two."""
    from monitor.metrics import rates
    from monitor.metrics.traffic import traffic_report
    from monitor.store.scope import parse_scope

    with opened(config) as monitor, monitor.store.read() as db:
        monitor.config.segments.check_dimension("by", by)
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        judged = [] if traffic else rates.report(db, scope, by)
        counted = traffic_report(db, scope, by) if traffic or not as_json else []
    if as_json:
        print_json(judged or counted)
    elif judged or counted:
        _print_judges(judged)
        _print_traffic(counted)
    else:
        remark("No turns match. After an import, run `turnwatch run-once`.")


def _print_judges(rows: Sequence[Row]) -> None:
    newest = {row["judge"]: row["version"] for row in rows}
    revised = {row["judge"] for row in rows if row["version"] != newest[row["judge"]]}
    _print(
        "Judges, with 95% intervals",
        rows,
        {
            "judge": lambda row: f"{row['judge']}@{row['version']}" if row["judge"] in revised else row["judge"],
            "pass rate": lambda row: _interval(row, "pass_rate") if row["n"] else "no data",
            "mean score": _mean,
            "choices": lambda row: ", ".join(f"{name} {share:.1%}" for name, share in (row["shares"] or {}).items()),
            "corrected": lambda row: (
                (own := row["corrected"]) and f"{_interval(own, 'pass_rate')}, {own['labels']} labels"
            ),
            **{name: f"{{{name}:,}}".format_map for name in ("n", "errors", "skipped", "pending")},
        },
    )
    reasons = Counter(row["why_uncorrected"] for row in rows if row["n"])
    if reasons and None not in reasons:
        # Judges without labels all give one reason. The rarest is that of the judge that somebody is labelling.
        print(f"No rate is corrected by people's labels: {reasons.most_common()[-1][0]}.\n")


def _outcome_cell(name: str, rows: Sequence[Row]) -> Callable[[Row], str | None]:
    """Return the writer of a session outcome. If any row has a "no", sessions without a report are left out."""
    reported = [row["outcomes"][name]["among_reported"] for row in rows if row["outcomes"][name]]
    only_reported = any(own["count"] < own["n"] for own in reported)

    def write(row: Row) -> str | None:
        if not (own := row["outcomes"][name]):
            return None
        silent = f"; no report for {own['unreported']:,}{' more' if only_reported else ' of them'}"
        return f"{_share(own['among_reported'] if only_reported else own)}{silent if own['unreported'] else ''}"

    return write


def _print_traffic(rows: Sequence[Row]) -> None:
    signals = [row | {"signal": name, **own} for row in rows for name, own in row["signals"].items() if own["count"]]
    _print("Signals", signals, {"signal": lambda row: row["signal"], "share of turns": _share})
    _print(
        "Feedback and outcomes",
        rows,
        {
            "thumbs up": lambda row: _share(row["feedback"]["thumbs_up"]),
            "copied": lambda row: _share(row["feedback"]["copied"]),
            "resolved": _outcome_cell("resolved", rows),
            "median time to resolve": lambda row: (
                (own := row["outcomes"]["resolution_seconds"]) and f"{own['p50']:,.0f} s"
            ),
            "converted": _outcome_cell("converted", rows),
        },
    )
    scores = [row | {"score": name, **own} for row in rows for name, own in row["feedback"]["scores"].items()]
    _print(
        "Scores", scores, {"score": lambda row: row["score"], "mean": lambda row: f"{row['mean']:.3g} of {row['n']:,}"}
    )
    _print(
        "Traffic",
        rows,
        {
            "turns": lambda row: f"{row['turns']:,}",
            "sessions": lambda row: f"{row['sessions']:,}",
            "latency p50 / p95 / p99": lambda row: (
                (own := row["latency_ms"]) and f"{own['p50']:,.0f} / {own['p95']:,.0f} / {own['p99']:,.0f} ms"
            ),
            "cost": lambda row: row["cost"]["n"] and f"${row['cost']['usd']:,.4f} for {row['cost']['n']:,} turns",
            "per turn": lambda row: row["cost"]["n"] and f"${row['cost']['usd_per_turn']:.6f}",
        },
    )


def _print(title: str, rows: Sequence[Row], columns: Mapping[str, Callable[[Row], object]]) -> None:
    """Print a table without its empty columns, or nothing if all are empty."""
    filled = {header: cells for header, cell in columns.items() if any(cells := [cell(row) or None for row in rows])}
    if filled:
        places = [f"{row['project']}/{row['environment']}" for row in rows]
        segments = [segment_name(row["segment"]) for row in rows]
        print(title, flush=True)
        print_table(["project", "segment", *filled], zip(places, segments, *filled.values(), strict=True))
        print()


def _mean(row: Row) -> str | None:
    if row["mean"] is None:
        return None
    interval = "" if row["mean_low"] is None else f" ({row['mean_low']:,.2f} to {row['mean_high']:,.2f})"
    return f"{row['mean']:,.2f}{interval}"


def _interval(figures: Row, name: str) -> str:
    return f"{figures[name]:.1%} ({figures['low']:.1%} to {figures['high']:.1%})"


def _share(figures: Row | None) -> str | None:
    return f"{_interval(figures, 'rate')}, {figures['count']:,} of {figures['n']:,}" if figures else None
