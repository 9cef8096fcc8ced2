"""Follows one fault from its detection until there is evidence that it is over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import exp, log

from monitor.alerts.detection.cusum import CERTAIN, scale_hazard
from monitor.alerts.detection.diagnosis import LOCAL_BY, LOCAL_BY_IN_A_RELEASE, ScoredObservation, SegmentTally, locate
from monitor.alerts.detection.observations import OVERALL, dimension_of, segments_of
from monitor.core.clock import DAY
from monitor.core.dimensions import DEPLOYED, is_metadata

EXAMPLES = 30
FAILURES_KEPT = 150
RECOVERY_EVIDENCE = 7.0
RECOVERING = 2.0
"""From this much evidence of recovery, new failures no longer say where the fault is."""
STILL_FAULTY_SHARE, STILL_FAULTY_AT_MOST, STILL_FAULTY_RATIO = 0.6, 0.15, 1.4
"""Recovery is tested against part of the rise, since an alarm overstates it and a partial recovery must not pass."""
GONE_AFTER = 7 * DAY


@dataclass(slots=True)
class Incident:
    """The detector's record of one fault, from which an alert is made."""

    since: int
    fired_at: int
    last_seen: int
    """The last time that the fault was plainly still there."""
    causes: list[str] = field(default_factory=list)
    """The new values that arrived with the fault, likeliest first."""
    segment: str = OVERALL
    suspects: list[str] = field(default_factory=list)
    deployed: list[str] = field(default_factory=list)
    """The releases, prompts and models that many of the failures share."""
    failures: list[tuple[str, str]] = field(default_factory=list)
    """(turn id, profile)"""
    tallies: dict[str, SegmentTally] = field(default_factory=dict)
    count_at_alarm: int = 0
    while_faulty: SegmentTally = field(default_factory=SegmentTally)
    """The segment's tally up to `last_seen`."""
    while_absent: SegmentTally = field(default_factory=SegmentTally)
    """All traffic since the segment last appeared."""
    is_located: bool = False
    recovery: float = 0
    """A CUSUM of the evidence that the rate is back."""
    resolved_at: int | None = None
    resolution: str | None = None

    @classmethod
    def open(cls, seen: Sequence[ScoredObservation], causes: list[str]) -> "Incident":
        """Return a new incident, from what was seen between the onset and the alarm."""
        time = seen[-1].turn.time
        incident = cls(seen[0].turn.time, time, time, causes)
        for scored in seen:
            incident._count(scored)
        incident.count_at_alarm = len(seen)
        incident._locate()
        return incident

    def follow(self, scored: ScoredObservation, *, may_widen: bool) -> bool:
        """Take the next observation, and return whether it lies in this incident's segment. It may close the incident.

        `may_widen` lets the incident take over all traffic if its release is replaced by one that is no better.
        """
        self._count(scored)
        if scored.failure > scored.expected.usual and not self.is_located and self.recovery < RECOVERING:
            self._locate()
        if self.segment not in segments_of(scored.turn.profile):
            self._note_absence(scored, may_widen)
            return False
        if self.while_absent.count:
            self.while_absent = SegmentTally()
        self.recovery = max(0.0, self.recovery + scored.weight * self._recovery_step(scored))
        if not self.recovery:
            self.last_seen, self.while_faulty = scored.turn.time, replace(self.tallies[self.segment])
        elif self.recovery > RECOVERY_EVIDENCE:
            self.close(scored.turn.time, "recovered")
        return True

    def widen(self) -> None:
        """Extend the incident to all traffic, since the rest turned out to have the fault too."""
        self.segment, self.is_located, self.recovery = OVERALL, True, 0
        self.while_faulty = replace(self.tallies[OVERALL])
        self.suspects = list(dict.fromkeys([*self.causes, *self.suspects]))

    def close(self, time: int, resolution: str) -> None:
        """End the incident."""
        self.resolved_at, self.resolution = time, resolution

    @property
    def examples(self) -> list[str]:
        """The ids of the segment's latest failed turns, oldest first."""
        return [turn_id for turn_id, profile in self.failures if self.segment in segments_of(profile)][-EXAMPLES:]

    def rates(self) -> tuple[float, float]:
        """Return the usual failure rate, and the rate during the fault: unweighted, as a report gives it."""
        whole = self.while_faulty
        return whole.expected / whole.n, whole.failed / whole.count

    def amounts(self) -> tuple[float, float]:
        """Return the geometric means of a latency or cost: as usual, and during the fault."""
        whole = self.while_faulty
        return exp(whole.typical / whole.n), exp(whole.amount / whole.n)

    def _recovery_step(self, scored: ScoredObservation) -> float:
        """Return one observation's log likelihood ratio for a recovered rate against one that is still faulty."""
        usual = scored.usual_in(self.segment)
        healthy = min(usual + scored.expected.recovered - scored.expected.usual, 0.98)
        still_raised = usual + min(STILL_FAULTY_SHARE * self.while_faulty.least_rise, STILL_FAULTY_AT_MOST)
        faulty = min(CERTAIN, max(scale_hazard(healthy, STILL_FAULTY_RATIO), min(still_raised, 0.98)))
        return scored.failure * log(healthy / faulty) + (1 - scored.failure) * log((1 - healthy) / (1 - faulty))

    def _count(self, scored: ScoredObservation) -> None:
        for segment in segments_of(scored.turn.profile):
            if not self.is_located or segment in (OVERALL, self.segment):
                if segment not in self.tallies:
                    self.tallies[segment] = SegmentTally()
                self.tallies[segment].add(scored, segment)
        if scored.failure > scored.expected.usual and not self.is_located and self.recovery < RECOVERING:
            self.failures = [*self.failures[1 - FAILURES_KEPT :], (scored.turn.turn_id, scored.turn.profile)]

    def _locate(self) -> None:
        before, overall = self.segment, self.tallies[OVERALL]
        came_with_release = any(dimension_of(cause) in DEPLOYED for cause in self.causes)
        self.segment, suspects = locate(self.tallies, LOCAL_BY_IN_A_RELEASE if came_with_release else LOCAL_BY)
        self.suspects = list(filter(None, dict.fromkeys([self.segment, *self.causes, *suspects])))
        excess = max(0.0, self.tallies[self.segment].failures - self.tallies[self.segment].expected)
        self.deployed = sorted(
            segment
            for segment, tally in self.tallies.items()
            if dimension_of(segment) in DEPLOYED and tally.failures - tally.expected > excess / 3
        )
        if self.segment != before or not self.while_faulty.count:
            self.recovery, self.while_faulty = 0, replace(self.tallies[self.segment])
        self.is_located = overall.count > 4 * self.count_at_alarm + 300

    def _note_absence(self, scored: ScoredObservation, may_widen: bool) -> None:
        """Count an observation from outside the segment, and close the incident if the segment has stopped appearing.

        A release that was rolled back gives no evidence of recovery: it only stops appearing. If the rest of the
        traffic has the fault too, and `may_widen`, the incident is extended to it instead.
        """
        absent, time = self.while_absent, scored.turn.time
        absent.add(scored, OVERALL)
        usual_gap = (self.tallies[OVERALL].count - absent.count) / self.tallies[self.segment].count
        is_new_arm = is_metadata(self.segment) and self.segment in self.causes
        is_deployed = is_new_arm or dimension_of(self.segment) in (*DEPLOYED, "tool")
        if absent.count > max(100, 40 * usual_gap) and (is_deployed or time > self.last_seen + GONE_AFTER):
            if may_widen and absent.rise > self.while_faulty.rise / 2:
                self.widen()
            else:
                self.close(time, "retired")
