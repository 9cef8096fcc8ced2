"""Formats a run's results as a report for people, and as JSON records for programs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from math import inf
from typing import Any

from exporters.markdown import literal, table
from monitor.core.text.plurals import counted
from monitor.golden.gate.decision import GateOutcome
from monitor.golden.gate.pairwise import Preferences
from monitor.golden.gate.rates import RateRow
from monitor.golden.gate.results import Result, Status, results_of_guards
from monitor.golden.gate.rises import Rise

MOST_LISTED = 30
WORDS: dict[Status, str] = {
    "pass": "passed",
    "fail": "failed",
    "flaky": "flaky",
    "error": "not judged",
    "unchecked": "unchecked",
}

Quote = Callable[[str], str]
"""Makes users' text safe for where it is shown."""


@dataclass(frozen=True, slots=True)
class Table:
    """A table of a report, to be shown on a terminal or as Markdown."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


def headline(outcome: GateOutcome) -> str:
    """Return the run's result in one sentence. It is "Gate met" only if some case could have failed the gate."""
    if outcome.objections:
        return f"Gate not met: {'; '.join(outcome.objections)}."
    if results_of_guards(outcome.results):
        return "Gate met."
    then = f"The {len(outcome.promoted):,} promoted will guard the next run" if outcome.promoted else None
    return f"No case guards anything: every one is a known failure. {then or 'After a fix, run with `--promote`'}."


def blocks(outcome: GateOutcome, preferences: Preferences | None, quote: Quote) -> Iterator[str | Table]:
    """Yield the report's paragraphs and tables, without the headline."""
    yield _totals(outcome.results)
    if outcome.rows:
        yield _rates(outcome, quote)
    if outcome.cost or outcome.latency:
        yield _rises(outcome)
    for title, results in _groups(outcome).items():
        if results:
            rows = [(quote(r.case.id), quote(r.case.input), quote(_why(r, outcome))) for r in results[:MOST_LISTED]]
            yield Table((f"{title} ({len(results):,})", "input", "why"), rows)
            if len(results) > MOST_LISTED:
                yield f"… and {len(results) - MOST_LISTED:,} more, which `--json` and `--junit` list."
    if preferences:
        yield _preferences(preferences)
    yield from outcome.notes


def markdown(outcome: GateOutcome, preferences: Preferences | None) -> str:
    """Return the whole report as Markdown."""
    parts = blocks(outcome, preferences, lambda text: literal(text, 200))
    body = (part if isinstance(part, str) else table(part.headers, part.rows) for part in parts)
    return "\n\n".join([f"### {headline(outcome)}", *body]) + "\n"


def records(outcome: GateOutcome, preferences: Preferences | None) -> Iterator[dict[str, Any]]:
    """Yield the lines of `--json`: each case, each rate, and a summary."""
    new, promoted = {result.case.id for result in outcome.newly_failing}, set(outcome.promoted)
    for result in outcome.results:
        id_ = result.case.id
        promotion = {"promoted": id_ in promoted, "not_promoted_because": outcome.held_back.get(id_)}
        yield {"type": "case", **result.record(), "newly_failing": id_ in new, **promotion}
    for row in outcome.rows:
        kind, name = row.measure
        rate = {"n": row.n, "pass_rate": row.rate.value, "low": row.rate.low, "high": row.rate.high}
        about = {"judge": name if kind == "criterion" else None, "segment": {"tag": name} if kind == "tag" else {}}
        costs = {"latency_ms": row.latency_ms, "cost_usd": row.cost_usd}
        yield {
            "type": "rate",
            **about,
            **rate,
            "spread": row.spread,
            "change": outcome.changes.get(row.measure),
            **costs,
        }
    yield {
        "type": "summary",
        "met": not outcome.objections,
        "headline": headline(outcome),
        "guards": len(results_of_guards(outcome.results)),
        "mean_cost_usd": _rise_record(outcome.cost),
        "median_latency_ms": _rise_record(outcome.latency),
        "reasons": outcome.objections,
        "notes": outcome.notes,
        "counts": dict.fromkeys(WORDS, 0) | Counter(result.status() for result in results_of_guards(outcome.results)),
        "known_failures": len(outcome.results) - len(results_of_guards(outcome.results)),
        "pairwise": preferences and asdict(preferences),
    }


def _why(result: Result, outcome: GateOutcome) -> str:
    return outcome.held_back.get(result.case.id) or result.why


def _rise_record(rise: Rise | None) -> dict[str, Any] | None:
    if rise is None:
        return None
    percent = None if rise.percent == inf else rise.percent
    return {"baseline": rise.before, "now": rise.after, "rise_percent": percent, "cases": rise.cases}


def _rises(outcome: GateOutcome) -> Table:
    def row(name: str, rise: Rise, show: Callable[[float], str]) -> tuple[object, ...]:
        change = "up from nothing" if rise.percent == inf else f"{rise.percent:+,.0f}%"
        return name, rise.cases, show(rise.before), show(rise.after), change

    rows = [row("mean cost of a case", outcome.cost, _dollars)] if outcome.cost else []
    rows += [row("median latency", outcome.latency, "{:,.0f} ms".format)] if outcome.latency else []
    return Table(("figure", "cases in both runs", "baseline", "this run", "change"), rows)


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if amount >= 0.001 or not amount else f"${amount:.6f}"


def _totals(results: Sequence[Result]) -> str:
    guards = results_of_guards(results)
    counts = Counter(result.status() for result in guards)
    parts = [f"{counts[status]:,} {word}" for status, word in WORDS.items() if counts[status]]
    if known := len(results) - len(guards):
        parts.append(counted(known, "known failure"))
    attempts = [attempt for result in results for attempt in (*result.attempts, *result.reruns)]
    times = sorted(attempt.latency_ms for attempt in attempts)
    median, slow = times[len(times) // 2], times[len(times) * 95 // 100]
    costs = [attempt.cost_usd for attempt in attempts if attempt.cost_usd is not None]
    cost = f"cost ${sum(costs):.4f}" if costs else "no cost reported"
    calls = f"{counted(len(attempts), 'call')}: median {median:,.0f} ms, p95 {slow:,.0f} ms, {cost}"
    return f"{counted(len(results), 'case')}: {', '.join(parts)}. {calls}."


def _rates(outcome: GateOutcome, quote: Quote) -> Table:
    def change(row: RateRow) -> str:
        points = outcome.changes.get(row.measure)
        return "" if points is None else f"{points:+.1f}" + " FELL" * (row.measure in outcome.fallen)

    columns: dict[str, Callable[[RateRow], object]] = {
        "rate": lambda row: f"{row.measure[0]} {quote(row.measure[1])}".strip(),
        "cases": lambda row: row.n,
        "passed": lambda row: f"{row.rate.value:.1%}",
        "95% interval": lambda row: f"{row.rate.low:.0%}–{row.rate.high:.0%}",
    }
    if len(outcome.results[0].attempts) > 1:
        columns["spread"] = lambda row: "{:.0%}–{:.0%}".format(*row.spread)
    if outcome.changes:
        columns["change"] = change
    columns["median ms"] = lambda row: f"{row.latency_ms:,.0f}"
    if any(row.cost_usd is not None for row in outcome.rows):
        columns["$ a case"] = lambda row: "" if row.cost_usd is None else f"{row.cost_usd:.4f}"
    return Table(list(columns), [[cell(row) for cell in columns.values()] for row in outcome.rows])


def _groups(outcome: GateOutcome) -> dict[str, list[Result]]:
    titles = {"fail": "failing", "flaky": "flaky", "error": "not judged", "unchecked": "unchecked"}
    passing = "passed, but not promoted" if outcome.held_back else "known failures that now pass"
    known = ("promoted", passing, "known failures")
    unproven = "passed, fault not checked"
    groups: dict[str, list[Result]] = {title: [] for title in ("newly failing", *titles.values(), unproven, *known)}
    new, promoted = {result.case.id for result in outcome.newly_failing}, set(outcome.promoted)
    for result in outcome.results:
        id_, status = result.case.id, result.status()
        if result.case.known_failure:
            groups[known[0 if id_ in promoted else 1 if status == "pass" else 2]].append(result)
        elif status != "pass":
            groups["newly failing" if id_ in new else titles[status]].append(result)
        elif result.unchecked_fault:
            groups[unproven].append(result)
    return groups


def _preferences(p: Preferences) -> str:
    decided = p.wins + p.losses
    longer = f" The longer answer won {p.longer_won} of {decided}." if decided else ""
    counts = f"{p.wins} better, {p.losses} worse, {p.ties} tied, {p.inconsistent} changed with the order"
    return f"Against the baseline's answers: {counts}{f', {p.errors} not judged' if p.errors else ''}.{longer}"
