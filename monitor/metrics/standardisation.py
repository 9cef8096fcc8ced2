"""The difference between two groups' rates, like for like: both are standardised to their pooled mix of strata."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import hypot, sqrt
from typing import TypeVar

from judges.rates import Rate, Sums, Z, effective_n, wilson
from monitor.metrics.tally import signal_sums_of, sums_of
from monitor.metrics.traffic import Columns, reports_no
from monitor.store import outcomes

Stratum = TypeVar("Stratum", bound=Hashable)
RateSums = Callable[[Columns], Sums]
"""Reads one rate's sums from a segment's columns."""

MOST_SHARED, LEAST_SHARED = 0.5, 0.05
"""The strata that both groups have must hold this much of one group, and this much of the other."""
SMALLEST_SHOWN = 0.0005
"""A bound nearer to zero than this is printed as zero, so it cannot support a finding."""
SMALLEST_MIX_SHIFT = 0.05


@dataclass(frozen=True, slots=True)
class RateDifference:
    """After minus before, with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low >= SMALLEST_SHOWN or self.high <= -SMALLEST_SHOWN


def judge_sums(series: int) -> RateSums:
    """Return the reader of a judge's pass rate."""
    return partial(sums_of, series=series)


def signal_sums(name: str) -> RateSums:
    """Return the reader of the share of turns that have a signal."""
    return partial(signal_sums_of, name=name)


def _outcome_sums(name: str, *out_of: str) -> RateSums:
    def read(columns: Columns) -> Sums:
        count = columns.get(f"outcome:{name}", 0)
        n = max(count, sum(columns.get(column, 0) for column in out_of))
        return Sums(n, n, count, n)

    return read


OUTCOME_SUMS = {
    outcomes.THUMBS_UP: _outcome_sums(outcomes.THUMBS_UP, f"outcome:{outcomes.THUMBS_UP}", "signal:thumbs_down"),
    outcomes.COPIED: _outcome_sums(outcomes.COPIED, "turns"),
    outcomes.RESOLVED: _outcome_sums(outcomes.RESOLVED, "sessions"),
    outcomes.CONVERTED: _outcome_sums(outcomes.CONVERTED, "sessions"),
}


def outcome_sums(name: str, totals: Iterable[Columns]) -> RateSums:
    """Return the reader of one of OUTCOME_SUMS. If `totals` hold a "no", it leaves out sessions without a report."""
    if reports_no(name, totals):
        return _outcome_sums(name, f"outcome:{name}", f"outcome:{outcomes.OPPOSITES[name]}")
    return OUTCOME_SUMS[name]


def newcombe_difference(before: Rate, after: Rate) -> RateDifference:
    """Return the plain difference. Its interval is made of the two Wilson intervals, and inherits their weights."""
    value = after.value - before.value
    below = hypot(after.value - after.low, before.high - before.value)
    return RateDifference(value, value - below, value + hypot(after.high - after.value, before.value - before.low))


def overlap_enough(before: Mapping[Stratum, float], after: Mapping[Stratum, float]) -> bool:
    """Return whether two groups, given as sizes by stratum, share enough strata to be compared."""
    shared = [stratum for stratum, size in before.items() if size and after.get(stratum)]
    if not shared:
        return False
    least, most = sorted(sum(group[stratum] for stratum in shared) / sum(group.values()) for group in (before, after))
    return least >= LEAST_SHARED and most >= MOST_SHARED


def mix_shifted(before: Mapping[Stratum, float], after: Mapping[Stratum, float]) -> bool:
    """Return whether over a twentieth of the traffic moved between strata, beyond what chance explains."""
    n0, n1 = sum(before.values()), sum(after.values())
    if not n0 or not n1:
        return False
    sizes = [(before.get(stratum, 0), after.get(stratum, 0)) for stratum in before.keys() | after.keys()]
    moved = sum(abs(a / n0 - b / n1) for a, b in sizes) / 2
    by_chance = sum(sqrt((a + b) / (n0 * n1)) for a, b in sizes) / 2
    return moved > SMALLEST_MIX_SHIFT + by_chance


def standardised_difference(
    before: Mapping[Stratum, Sums], after: Mapping[Stratum, Sums], design_effects: Sequence[float] = (1, 1)
) -> RateDifference | None:
    """Return the difference within the strata that both groups have, or None if they share too few.

    `design_effects` say by how much sessions inflate each group's variance, where the sums do not hold that.
    """
    if not overlap_enough(*({stratum: sums.w for stratum, sums in group.items()} for group in (before, after))):
        return None
    pairs = [(sums, after[stratum]) for stratum, sums in before.items() if sums.w and after.get(stratum, Sums()).w]
    weights = [old.w + new.w for old, new in pairs]
    strata = [
        [
            (min(1.0, sums.wy / sums.w), effective_n(sums) / effect)
            for sums, effect in zip(pair, design_effects, strict=True)
        ]
        for pair in pairs
    ]
    if len(strata) == 1:
        return newcombe_difference(*(wilson(rate, n) for rate, n in strata[0]))
    sizes = [sum(sides[side][1] for sides in strata) for side in (0, 1)]
    overall = (sum(rate * n for sides in strata for rate, n in sides) + 2) / (sum(sizes) + 4)
    value = variance = 0.0
    for weight, sides in zip(weights, strata, strict=True):
        share = weight / sum(weights)
        value += share * (sides[1][0] - sides[0][0])
        pooled = (sum(rate * n for rate, n in sides) + overall) / (sum(n for _, n in sides) + 1)
        for rate, n in sides:
            # A small stratum with no failures must not look certain, so its variance leans on the pooled rate.
            smoothed = (rate * n + 4 * pooled) / (n + 4)
            variance += share**2 * smoothed * (1 - smoothed) / n
    reach = Z * sqrt(variance) + sum(0.5 / size for size in sizes)
    return RateDifference(value, max(-1.0, value - reach), min(1.0, value + reach))
