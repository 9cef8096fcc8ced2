"""The statistics: evidence that a failure rate has risen, and how much of it to ask for.

Each alternative multiplies the hazard -log(1 - p). A pass then costs evidence in proportion to the hazard, so passes
only add up one number, and the sums are brought up to date at the next failure.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import exp, log, log1p

Ratios = tuple[float, float, float]

RATIOS: Ratios = (1.6, 2.5, 6.0)
FLOOR_RATIOS: Ratios = (1.15, 1.6, 4.0)
"""A floor has no margin, and a rate just under it counts."""
CERTAIN = 1 - 1e-6
# Fitted in tests/benchmarks/alerts.py: e^(threshold + this) expected failures pass between two false alarms.
RUN_LENGTH_OFFSET = 1.35
LOWEST_THRESHOLD = 4.0


@dataclass(slots=True)
class CusumState:
    """One segment's evidence, since it was last zero."""

    since: int
    last_failure: int
    sums: tuple[float, ...] = (0.0, 0.0, 0.0)
    exposure: float = 0
    """The hazards of the passes since the last failure."""

    def fail(self, time: int, weight: float, tested: float, hazard_scale: float, ratios: Ratios) -> None:
        exposure = self.exposure * hazard_scale
        left = [max(0.0, total - (ratio - 1) * exposure) for total, ratio in zip(self.sums, ratios, strict=True)]
        if not any(left):
            self.since = time
        a, b, c = _failure_steps(tested, ratios)
        self.sums = (left[0] + weight * a, left[1] + weight * b, left[2] + weight * c)
        self.exposure, self.last_failure = 0, time

    @property
    def evidence(self) -> float:
        """The log of the likelihood ratio, averaged over the alternatives."""
        top = max(self.sums)
        return top + log(sum(exp(total - top) for total in self.sums) / len(self.sums))


def hazard_of(rate: float) -> float:
    return -log1p(-min(rate, CERTAIN))


def raised(rate: float, ratio: float) -> float:
    return 1 - exp(-ratio * hazard_of(rate))


@lru_cache(maxsize=4096)
def _failure_steps(tested: float, ratios: Ratios) -> tuple[float, ...]:
    return tuple(log(raised(tested, ratio) / tested) for ratio in ratios)


def threshold_for(failures_per_month: float, false_alarms_per_month: float) -> float:
    """Every failure is a chance of a false alarm, and the chance falls e-fold for each unit of threshold."""
    return max(LOWEST_THRESHOLD, log(max(failures_per_month, 1) / false_alarms_per_month) - RUN_LENGTH_OFFSET)


def log_likelihood_ratio(n: float, failures: float, expected: float) -> float:
    """The log likelihood ratio of the rate seen against the rate expected, or zero if it is no higher."""
    if failures <= expected:
        return 0.0
    passes = max(0.0, n - failures)
    for_passes = passes * log(passes / (n - expected)) if passes else 0.0
    return failures * log(failures / max(expected, 1e-9)) + for_passes


def verdicts_to_catch(actual: float, tested: float, threshold: float) -> float | None:
    """Wald's approximation, for the alternative that gains evidence fastest. None if none gains any."""
    gains = (
        actual * step - (1 - actual) * (ratio - 1) * hazard_of(tested)
        for step, ratio in zip(_failure_steps(tested, RATIOS), RATIOS, strict=True)
    )
    gain = max(gains)
    return (threshold + log(len(RATIOS))) / gain if gain > 0 else None
