"""How the application's cost and latency compare with the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean, median

from monitor.golden.gate.baseline import GateBaseline
from monitor.golden.gate.results import Result


@dataclass(frozen=True, slots=True)
class Rise:
    """One figure in the baseline and in this run, over the cases that have it in both."""

    before: float
    after: float
    cases: int

    @property
    def percent(self) -> float:
        """The rise as a percentage of the baseline's figure. Infinite for a rise from nothing."""
        if not self.before:
            return inf if self.after else 0
        return 100 * (self.after - self.before) / self.before


def cost_rise(results: Sequence[Result], baseline: GateBaseline) -> Rise | None:
    """Compare the mean cost of a case, in dollars. None if no case has a cost in both runs."""
    pairs = [(saved.cost_usd, result.cost_usd) for result in results if (saved := baseline.cases.get(result.case.id))]
    before, after = _in_both(pairs)
    return Rise(fmean(before), fmean(after), len(before)) if before else None


def latency_rise(results: Sequence[Result], baseline: GateBaseline) -> Rise | None:
    """Compare the median latency of a case, in milliseconds. None if no case has a latency in both runs."""
    pairs = [(saved.latency_ms, r.latency_ms) for r in results if (saved := baseline.cases.get(r.case.id))]
    before, after = _in_both(pairs)
    return Rise(median(before), median(after), len(before)) if before else None


def _in_both(pairs: Sequence[tuple[float | None, float | None]]) -> tuple[list[float], list[float]]:
    both = [(before, after) for before, after in pairs if before is not None and after is not None]
    return [before for before, _ in both], [after for _, after in both]
