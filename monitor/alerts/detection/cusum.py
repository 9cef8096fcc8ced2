"""A Bernoulli CUSUM: running evidence that a failure rate has risen above a tested rate.

Each alternative multiplies the hazard -log(1 - p). A pass then costs evidence in proportion to the hazard, so passes
only add up one number, and the sums are brought up to date at the next failure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp, log, log1p

Ratios = tuple[float, float, float]

RATIOS: Ratios = (1.6, 2.5, 6.0)
FLOOR_RATIOS: Ratios = (1.15, 1.6, 4.0)
"""A floor has no margin, and a rate just under it counts."""
CERTAIN = 1 - 1e-6


@dataclass(slots=True)
class CusumState:
    """One segment's evidence, since it was last zero."""

    since: int
    last_failure: int
    sums: tuple[float, ...] = (0.0, 0.0, 0.0)
    exposure: float = 0
    """The hazards of the passes since the last failure."""
    retry_above: float = 0
    """Set when a crossing was not confirmed, so that it is not tested again at every failure."""

    def add_failure(self, time: int, weight: float, tested: float, hazard_scale: float, ratios: Ratios) -> None:
        """Subtract the passes since the last failure, and add this one."""
        exposure = self.exposure * hazard_scale
        left = [max(0.0, total - (ratio - 1) * exposure) for total, ratio in zip(self.sums, ratios, strict=True)]
        if not any(left):
            self.since, self.retry_above = time, 0
        a, b, c = _failure_steps(tested, ratios)
        self.sums = (left[0] + weight * a, left[1] + weight * b, left[2] + weight * c)
        self.exposure, self.last_failure = 0, time

    @property
    def evidence(self) -> float:
        """The log of the likelihood ratio, averaged over the alternatives."""
        return log_mean_exp(self.sums)


def log_mean_exp(logs: Sequence[float]) -> float:
    """Return the log of the mean of the numbers that have these logs, without overflow."""
    top = max(logs)
    return top + log(sum(exp(value - top) for value in logs) / len(logs))


def hazard_of(rate: float) -> float:
    """Return -log(1 - rate), which can be multiplied by any ratio and still give a rate."""
    return -log1p(-min(rate, CERTAIN))


def scale_hazard(rate: float, ratio: float) -> float:
    """Return the rate whose hazard is `ratio` times this rate's."""
    return 1 - exp(-ratio * hazard_of(rate))


@lru_cache(maxsize=4096)
def _failure_steps(tested: float, ratios: Ratios) -> tuple[float, ...]:
    return tuple(log(scale_hazard(tested, ratio) / tested) for ratio in ratios)


def log_likelihood_ratio(n: float, failures: float, expected: float) -> float:
    """Return the log likelihood ratio of the rate seen against the rate expected, or zero if it is no higher."""
    if failures <= expected:
        return 0.0
    passes = max(0.0, n - failures)
    for_passes = passes * log(passes / (n - expected)) if passes else 0.0
    return failures * log(failures / max(expected, 1e-9)) + for_passes


def verdicts_to_catch(actual: float, tested: float, threshold: float) -> float | None:
    """Return the mean delay by Wald's approximation, for the fastest alternative. None if none gains evidence."""
    gains = (
        actual * step - (1 - actual) * (ratio - 1) * hazard_of(tested)
        for step, ratio in zip(_failure_steps(tested, RATIOS), RATIOS, strict=True)
    )
    gain = max(gains)
    return (threshold + log(len(RATIOS))) / gain if gain > 0 else None
