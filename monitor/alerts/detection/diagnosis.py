"""Describes a confirmed change: when it began, in which segment, and whether it is only one person."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from monitor.alerts.detection.cusum import log_likelihood_ratio
from monitor.alerts.detection.expected_rates import ExpectedRate
from monitor.alerts.detection.observations import OVERALL, ObservedTurn, dimension_of, segments_of
from monitor.core.dimensions import display_order

LOCAL_BY = 2.0
"""How much better than the whole of traffic a segment must explain the failures: there are many to choose from."""
LOCAL_BY_IN_A_RELEASE = 4.5
"""The same where a new release, prompt or model already explains them."""
APART_BY = 3.0
"""The evidence needed to say that a suspect segment does worse than the traffic outside it."""
ALONE_BY = 5.0
"""The evidence needed to say that one person fails more often than the others."""
TOOL_DISCOUNT = 0.6
"""A tool leaves out its tag's turns without calls, and so always fits a little better. The tag says more."""
MAX_SUSPECTS = 5


class ScoredObservation(NamedTuple):
    """An observation beside what was expected of it."""

    turn: ObservedTurn
    weight: float
    failure: float
    expected: ExpectedRate
    amount: float = 0
    typical: float = 0
    """Both as logarithms, for a latency or cost."""

    def usual_in(self, segment: str) -> float:
        """Return the usual failure rate of turns like this one within a segment."""
        own = self.expected.by_segment.get(segment)
        return own[0] if own else self.expected.usual


@dataclass(slots=True)
class SegmentTally:
    """Sums over a segment's scored observations. `count` and `failed` are unweighted."""

    count: int = 0
    failed: float = 0
    n: float = 0
    failures: float = 0
    expected: float = 0
    amount: float = 0
    typical: float = 0

    def add(self, scored: ScoredObservation, segment: str) -> None:
        """Count one observation of the segment."""
        weight = scored.weight
        self.count += 1
        self.failed += scored.failure
        self.n += weight
        self.failures += weight * scored.failure
        self.expected += weight * scored.usual_in(segment)
        self.amount += weight * scored.amount
        self.typical += weight * scored.typical

    def __sub__(self, other: "SegmentTally") -> "SegmentTally":
        return SegmentTally(*(getattr(self, name) - getattr(other, name) for name in self.__slots__))

    @property
    def rise(self) -> float:
        """The failure rate minus the usual one."""
        return (self.failures - self.expected) / self.n if self.n else 0

    @property
    def least_rise(self) -> float:
        """The rise less two standard errors."""
        return self.rise - 2 * sqrt(max(0.0, self.failures * (1 - self.failures / self.n))) / self.n

    @property
    def log_likelihood_ratio(self) -> float:
        """The evidence that the failure rate is above the usual one."""
        return log_likelihood_ratio(self.n, self.failures, self.expected)


def _tally(seen: Iterable[ScoredObservation], segment: str) -> SegmentTally:
    tally = SegmentTally()
    for scored in seen:
        tally.add(scored, segment)
    return tally


def likeliest_onset(seen: Sequence[ScoredObservation], segment: str) -> int:
    """Return the position from which a higher rate in the segment is likeliest."""
    tally, best = SegmentTally(), (0.0, len(seen) - 1)
    for position in reversed(range(len(seen))):
        if segment in segments_of(seen[position].turn.profile):
            tally.add(seen[position], segment)
            if seen[position].failure:
                best = max(best, (tally.log_likelihood_ratio, position))
    return best[1]


def dominant_user(seen: Sequence[ScoredObservation], segment: str, threshold: float) -> int | None:
    """Return the person who fails far more than the others, if there would be no alarm without them."""
    inside = [scored for scored in seen if segment in segments_of(scored.turn.profile)]
    failures: dict[int, float] = defaultdict(float)
    for scored in inside:
        if scored.failure and scored.turn.person is not None:
            failures[scored.turn.person] += scored.weight * scored.failure
    if not failures:
        return None
    person = max(failures, key=failures.__getitem__)
    own = _tally((scored for scored in inside if scored.turn.person == person), segment)
    others = _tally(inside, segment) - own
    rate_of_others = (others.failures + 5 * own.expected / own.n) / (others.n + 5)
    stands_out = own.failures > 2 and log_likelihood_ratio(own.n, own.failures, own.n * rate_of_others) > ALONE_BY
    return person if stands_out and others.log_likelihood_ratio < threshold else None


def locate(tallies: Mapping[str, SegmentTally], local_by: float) -> tuple[str, list[str]]:
    """Return the segment that the failures lie in, or OVERALL, and the suspect segments, likeliest first."""
    overall = tallies[OVERALL]
    fit = {
        segment: tally.log_likelihood_ratio
        for segment, tally in tallies.items()
        if segment and _has_more_than_its_share(tally, overall)
    }
    discounted = {s: value * (TOOL_DISCOUNT if dimension_of(s) == "tool" else 1) for s, value in fit.items()}
    ranked = sorted(fit, key=lambda s: (-discounted[s], display_order(dimension_of(s)), s))
    suspects = [segment for segment in ranked if fit[segment] > max(fit.values()) / 3][:MAX_SUSPECTS]
    is_local = bool(suspects) and fit[suspects[0]] > overall.log_likelihood_ratio + local_by
    return suspects[0] if is_local else OVERALL, suspects


def _has_more_than_its_share(inside: SegmentTally, overall: SegmentTally) -> bool:
    """Whether a segment holds more of the failures than its share. One that covers all traffic cannot."""
    share = inside.expected / overall.expected
    if inside.count == overall.count or not inside.log_likelihood_ratio:
        return False
    by_share = log_likelihood_ratio(overall.failures, inside.failures, overall.failures * share)
    return by_share > APART_BY or inside.log_likelihood_ratio > overall.log_likelihood_ratio + LOCAL_BY
