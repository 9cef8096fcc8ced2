"""Pass rates of a run, overall, by criterion and by tag."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from judges.rates import Rate, wilson
from monitor.golden.gate.results import Measure, Result


@dataclass(frozen=True, slots=True)
class RateRow:
    """One pass rate of a run, with the latency and cost of its cases."""

    measure: Measure
    n: int
    """The cases that passed or failed. Repeats of a case are not more cases."""
    rate: Rate
    spread: tuple[float, float]
    """The lowest and highest rate among the repeats."""
    latency_ms: float
    cost_usd: float | None


def rate_rows(results: Sequence[Result]) -> list[RateRow]:
    """Return the overall pass rate, then one for each criterion and each tag."""
    members: dict[Measure, list[tuple[Result, dict[int, bool]]]] = defaultdict(list)
    for result in results:
        for measure, criterion in result.measures.items():
            statuses = enumerate(attempt.status(criterion) for attempt in result.attempts)
            if passes := {repeat: status == "pass" for repeat, status in statuses if status in ("pass", "fail")}:
                members[measure].append((result, passes))
    return [_row(measure, members[measure]) for measure in sorted(members)]


def _row(measure: Measure, members: list[tuple[Result, dict[int, bool]]]) -> RateRow:
    repeats = {repeat for _, passes in members for repeat in passes}
    each = [fmean(passes[repeat] for _, passes in members if repeat in passes) for repeat in repeats]
    attempts = [attempt for result, _ in members for attempt in result.attempts]
    costs = [attempt.cost_usd for attempt in attempts if attempt.cost_usd is not None]
    return RateRow(
        measure=measure,
        n=len(members),
        rate=wilson(fmean(fmean(passes.values()) for _, passes in members), len(members)),
        spread=(min(each), max(each)),
        latency_ms=median(attempt.latency_ms for attempt in attempts),
        cost_usd=fmean(costs) if costs else None,
    )
