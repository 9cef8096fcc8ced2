"""Tests a candidate change on the observations themselves, and finds its onset and the new values that explain it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from monitor.alerts.detection.baseline import SMALLEST_REFERENCE, may_be_new
from monitor.alerts.detection.counts import StratifiedCounts, count_observations, sum_counts
from monitor.alerts.detection.diagnosis import ScoredObservation, likeliest_onset
from monitor.alerts.detection.observations import OVERALL, WeightedObservation, segments_of
from monitor.alerts.detection.scan import CandidateChange
from monitor.alerts.detection.two_sample import NO_EVIDENCE, evidence_of_rise, is_new

MAX_NEW_VALUES = 8
CAUSE_WITHIN = 7.0
"""A new value explains a change if its evidence is within this of the best onset's, which is picked in hindsight."""
LEAST_CAUSE_EVIDENCE = 1.0

Scorer = Callable[[Sequence[WeightedObservation], StratifiedCounts], list[ScoredObservation]]
"""A function that pairs each observation with the rate that the given counts predict for it."""


class ConfirmedChange(NamedTuple):
    """A rise in the failure rate."""

    onset: int
    """A position in the observations."""
    segment: str
    causes: list[str]
    """The new values that arrived with it, likeliest first."""


class ChangeTest:
    """Two-sample tests on a run of observations, given the counts of all that came before them."""

    def __init__(self, earlier: StratifiedCounts, seen: Sequence[WeightedObservation], min_change: float) -> None:
        self._earlier, self._seen, self._min_change = earlier, seen, min_change

    def confirm(self, candidate: CandidateChange, new_value_threshold: float, score: Scorer) -> ConfirmedChange | None:
        """Return the change, if the candidate or any new value has enough evidence."""
        start = bisect_left(self._seen, candidate.since, key=lambda observation: observation.turn.time)
        arrivals = self._new_values()
        own = self._evidence(start, candidate.segment)
        of_values = {value: self._evidence(first, value, against_rest=True) for value, first in arrivals.items()}
        strongest = max(of_values.values(), default=NO_EVIDENCE)
        if start == len(self._seen) or (own < candidate.evidence_needed and strongest < new_value_threshold):
            return None

        onset = start + likeliest_onset(score(self._seen[start:], self._before(start)), candidate.segment)
        if candidate.segment:
            # A release may break one tag only.
            for value, first in arrivals.items():
                of_values[value] = max(of_values[value], self._evidence(first, candidate.segment, also_in=value))
        best = max(own, self._evidence(onset, candidate.segment), *of_values.values())
        causes = [value for value in of_values if of_values[value] >= max(best - CAUSE_WITHIN, LEAST_CAUSE_EVIDENCE)]
        causes.sort(key=lambda value: -of_values[value])
        if not causes:
            return ConfirmedChange(onset, candidate.segment, [])
        return ConfirmedChange(arrivals[causes[0]], causes[0], causes)

    def _before(self, position: int) -> StratifiedCounts:
        return sum_counts([self._earlier, count_observations(self._seen[:position], self._earlier)])

    def _evidence(self, start: int, segment: str, *, also_in: str = OVERALL, against_rest: bool = False) -> float:
        """Return the evidence that a segment fails more often from position `start` on.

        It is compared with the history and, with `against_rest`, also with the other traffic since `start`.
        """
        reference, inside, outside = self._before(start), list[WeightedObservation](), list[WeightedObservation]()
        if not against_rest and segment and segment not in reference.segments:
            return NO_EVIDENCE  # It has no history. Only the test of new values knows whether it is new, or rare.
        for observation in self._seen[start:]:
            segments = segments_of(observation.turn.profile)
            (inside if segment in segments and also_in in segments else outside).append(observation)
        if against_rest:
            reference.add(count_observations(outside, reference))
        return evidence_of_rise(reference, count_observations(inside, reference), self._min_change, segment)

    def _new_values(self) -> dict[str, int]:
        """Return the position at which each new value first appears, for the new values with the most failures."""
        first: dict[str, tuple[int, float]] = {}
        weights: dict[str, float] = {}
        failures: Counter[str] = Counter()
        total = self._earlier.n
        for position, (turn, weight, failure, _) in enumerate(self._seen):
            for segment in segments_of(turn.profile)[1:]:
                if segment not in self._earlier.segments:
                    first.setdefault(segment, (position, total))
                    weights[segment] = weights.get(segment, 0) + weight
                    failures[segment] += failure > 0
            total += weight
        new = [
            segment
            for segment, _ in failures.most_common()
            if may_be_new(segment)
            and (before := first[segment][1]) >= SMALLEST_REFERENCE
            and is_new(before, weights[segment], total - before)
        ]
        return {segment: first[segment][0] for segment in new[:MAX_NEW_VALUES]}
