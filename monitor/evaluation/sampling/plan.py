"""Sampling rates, and how a budget lowers them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple

from monitor.config.judges import SamplingConfig
from monitor.store.sampling import Probabilities

DEFAULT_FLOOR = 5
LOWEST_RATE = 1e-5
LARGE_SEGMENT = 1024
"""A segment with this many turns in an hour needs no floor."""


class Stratum(NamedTuple):
    """The facts about a turn that decide its sampling probability."""

    flagged: bool
    smallest_segment: int = LARGE_SEGMENT
    """The turns an hour in the smallest of its segments."""


@dataclass(frozen=True, slots=True)
class SamplingPlan:
    """The base rate, the rate for flagged turns, and the floor in turns an hour for each segment."""

    rate: float
    flagged_rate: float
    floor: float

    def unflagged(self, smallest_segment: int) -> float:
        """Return the probability of an unflagged turn, given the turns an hour in its smallest segment."""
        return min(1.0, max(self.rate, self.floor / smallest_segment if smallest_segment < LARGE_SEGMENT else 0))

    def probability(self, kind: Stratum) -> float:
        """Return the probability of a turn of this kind."""
        return max(self.unflagged(kind.smallest_segment), self.flagged_rate if kind.flagged else 0)

    def probabilities(self, kind: Stratum) -> Probabilities:
        """Return the probability of a turn of this kind, and what it would be without flags."""
        return Probabilities(self.probability(kind), self.unflagged(kind.smallest_segment))

    def drawn(self, traffic: Mapping[Stratum, float]) -> float:
        """Return how many of these turns it draws, on average."""
        return sum(count * self.probability(kind) for kind, count in traffic.items())


def floor_of(settings: SamplingConfig) -> float:
    """Return how many turns an hour each segment should have judged."""
    if settings.min_per_segment_per_hour is not None:
        return settings.min_per_segment_per_hour
    return 0 if settings.rate else DEFAULT_FLOOR


def fit(settings: SamplingConfig, traffic: Mapping[Stratum, float], affordable: float) -> SamplingPlan:
    """Return the plan nearest to the settings that draws at most `affordable` turns of this traffic.

    The flagged rate gives way first, then the floor, and last the base rate, on which alerts depend.
    """

    def highest(plan: Callable[[float], SamplingPlan], low: float, high: float) -> SamplingPlan:
        if plan(high).drawn(traffic) <= affordable:
            return plan(high)
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if plan(middle).drawn(traffic) <= affordable else (low, middle)
        return plan(low)

    # With no rate set, half of the budget is kept for the base rate, and it also gets whatever is left.
    rate = settings.rate or min(1.0, max(LOWEST_RATE, affordable / 2 / max(1.0, sum(traffic.values()))))
    wanted = SamplingPlan(rate, max(rate, settings.flagged_rate), floor_of(settings))
    if wanted.drawn(traffic) <= affordable:
        return highest(lambda x: SamplingPlan(x, max(x, wanted.flagged_rate), wanted.floor), rate, settings.rate or 1.0)
    if SamplingPlan(rate, rate, wanted.floor).drawn(traffic) <= affordable:
        return highest(lambda x: replace(wanted, flagged_rate=x), rate, wanted.flagged_rate)
    if SamplingPlan(rate, rate, 0).drawn(traffic) <= affordable:
        return highest(lambda x: SamplingPlan(rate, rate, x), 0, wanted.floor)
    return highest(lambda x: SamplingPlan(x, x, 0), min(rate, LOWEST_RATE), rate)


def draw_of(turn_id: str) -> float:
    """Return the turn's fixed random number in [0, 1). It is judged when that is under its probability.

    The hash is personalised, so that it is independent of any upstream sampling on the same id.
    """
    return int.from_bytes(blake2b(turn_id.encode(), digest_size=6, person=b"turnwatch.draw").digest()) / 2**48
