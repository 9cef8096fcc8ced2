"""Weighted counts of observations and failures, by stratum and by segment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from monitor.alerts.detection.observations import WeightedObservation, segments_of, stratum_of

PRIOR = 20
"""How many observations at the overall rate each stratum starts with."""
MAX_ENTRIES = 1000
NEGLIGIBLE_WEIGHT = 0.05

SumsByKey = dict[str, list[float]]


@dataclass(slots=True)
class StratifiedCounts:
    """Sums over a set of observations. For a latency or cost, `failures` holds the sum of its logarithms."""

    n: float = 0
    failures: float = 0
    predicted: float = 0
    """The failures that the strata's rates predicted when the observations were counted."""
    strata: SumsByKey = field(default_factory=dict)
    """[n, failures]"""
    segments: SumsByKey = field(default_factory=dict)
    """[n, failures, predicted]"""

    @property
    def rate(self) -> float:
        """The overall failure rate under a Jeffreys prior, so never zero."""
        return (self.failures + 0.5) / (self.n + 1)

    def rate_in(self, stratum: str) -> tuple[float, float]:
        """Return a stratum's rate, shrunk towards the overall one, and the number of observations that it is worth."""
        n, failures = self.strata.get(stratum, (0, 0))
        return (failures + PRIOR * self.rate) / (n + PRIOR), n + PRIOR

    def mean_in(self, stratum: str) -> float:
        """Return a stratum's mean value, or the overall mean if it has too few observations."""
        n, total = self.strata.get(stratum, (0, 0))
        return total / n if n >= 3 else self.failures / self.n

    def predict(self, other: "StratifiedCounts") -> float:
        """Return how many failures these rates predict for another set's mix of strata."""
        return sum(n * self.rate_in(stratum)[0] for stratum, (n, _) in other.strata.items())

    def add(self, other: "StratifiedCounts", factor: float = 1) -> None:
        """Add another set's sums, times `factor`. A factor of -1 takes a subset out."""
        self.n += factor * other.n
        self.failures += factor * other.failures
        self.predicted += factor * other.predicted
        # Written out, since the detector spends more time here than anywhere else.
        strata, segments = self.strata, self.segments
        for key, (n, failures) in other.strata.items():
            if sums := strata.get(key):
                sums[0] += factor * n
                sums[1] += factor * failures
            else:
                strata[key] = [factor * n, factor * failures]
        for key, (n, failures, predicted) in other.segments.items():
            if sums := segments.get(key):
                sums[0] += factor * n
                sums[1] += factor * failures
                sums[2] += factor * predicted
            else:
                segments[key] = [factor * n, factor * failures, factor * predicted]

    def prune(self) -> None:
        """Drop the entries that have faded away, and the smallest ones beyond MAX_ENTRIES."""
        for table in (self.strata, self.segments):
            by_weight = sorted((sums[0], key) for key, sums in table.items())
            for position, (weight, key) in enumerate(by_weight):
                if weight < NEGLIGIBLE_WEIGHT or position < len(by_weight) - MAX_ENTRIES:
                    del table[key]


def sum_counts(parts: Iterable[StratifiedCounts], factor: float = 1) -> StratifiedCounts:
    """Return the sum of several sets of counts, times `factor`."""
    total = StratifiedCounts()
    for part in parts:
        total.add(part, factor)
    return total


def count_profiles(by_profile: Mapping[str, Sequence[float]], rates: StratifiedCounts) -> StratifiedCounts:
    """Turn [n, failures] by profile into counts. `rates` predicts the failures; if it is empty, their own rates do."""
    counts = StratifiedCounts()
    for profile, (n, failures) in by_profile.items():
        counts.n += n
        counts.failures += failures
        _add_to(counts.strata, stratum_of(profile), n, failures)
    predictor, segments = rates if rates.n else counts, counts.segments
    rate_in = {stratum: predictor.rate_in(stratum)[0] for stratum in counts.strata}
    for profile, (n, failures) in by_profile.items():
        predicted = n * rate_in[stratum_of(profile)]
        counts.predicted += predicted
        for segment in segments_of(profile)[1:]:
            if sums := segments.get(segment):
                sums[0] += n
                sums[1] += failures
                sums[2] += predicted
            else:
                segments[segment] = [n, failures, predicted]
    return counts


def count_observations(observations: Iterable[WeightedObservation], rates: StratifiedCounts) -> StratifiedCounts:
    """Count observations. `rates` predicts the failures, as in `count_profiles`."""
    by_profile: SumsByKey = {}
    for turn, weight, failure, _ in observations:
        _add_to(by_profile, turn.profile, weight, weight * failure)
    return count_profiles(by_profile, rates)


def _add_to(table: SumsByKey, key: str, n: float, failures: float) -> None:
    if sums := table.get(key):
        sums[0] += n
        sums[1] += failures
    else:
        table[key] = [n, failures]
