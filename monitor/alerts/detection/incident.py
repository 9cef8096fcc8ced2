"""One fault, from the alarm to the evidence that it is over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import exp, log

from monitor.alerts.detection.cusum import CERTAIN, RATIOS, raised
from monitor.alerts.detection.diagnosis import Scored, Tally, locate
from monitor.alerts.detection.observations import OVERALL, dimension_of, segments_of
from monitor.core.clock import DAY
from monitor.core.dimensions import DEPLOYED

EXAMPLES = 30
FAILURES_KEPT = 150
LEAST_RECOVERY_EVIDENCE = 7.0
STILL_FAULTY = 0.2
"""Recovery is tested against a rate at most this far above normal, so that a partial one does not pass."""
GONE_AFTER = 7 * DAY


@dataclass(slots=True)
class Incident:
    since: int
    fired_at: int
    last_seen: int
    """The last time that the fault was plainly still there."""
    recovery_needed: float
    segment: str = OVERALL
    suspects: list[str] = field(default_factory=list)
    deployed: list[str] = field(default_factory=list)
    """The releases, prompts and models that many of the failures share."""
    failures: list[tuple[str, str]] = field(default_factory=list)
    """(turn id, profile)"""
    tallies: dict[str, Tally] = field(default_factory=dict)
    count_at_alarm: int = 0
    while_faulty: Tally = field(default_factory=Tally)
    is_located: bool = False
    recovery: float = 0
    absent: int = 0
    resolved_at: int | None = None
    resolution: str | None = None

    @classmethod
    def open(cls, seen: Sequence[Scored], threshold: float) -> "Incident":
        """From what was seen between the onset and the alarm."""
        time = seen[-1].visit.time
        incident = cls(seen[0].visit.time, time, time, max(LEAST_RECOVERY_EVIDENCE, threshold))
        for scored in seen:
            incident._count(scored)
        incident.count_at_alarm = len(seen)
        incident._locate()
        return incident

    def follow(self, scored: Scored) -> bool:
        """Take the next observation, and say whether it lies in this incident's segment."""
        self._count(scored)
        if scored.failed and not self.is_located and self.recovery < 2:
            self._locate()
        if self.segment not in segments_of(scored.visit.profile):
            self._miss(scored.visit.time)
            return False
        self.absent, healthy = 0, min(scored.tested_in(self.segment), 0.98)
        observed = self.while_faulty.failures / self.while_faulty.n
        faulty = min(CERTAIN, max(raised(healthy, RATIOS[0]), min(observed, healthy + STILL_FAULTY)))
        step = log(healthy / faulty) if scored.failed else log((1 - healthy) / (1 - faulty))
        self.recovery = max(0.0, self.recovery + scored.weight * step)
        if not self.recovery:
            self.last_seen, self.while_faulty = scored.visit.time, replace(self.tallies[self.segment])
        elif self.recovery > self.recovery_needed:
            self.close(scored.visit.time, "recovered")
        return True

    def widen(self) -> None:
        """The rest of the traffic turned out to have the fault too."""
        self.segment, self.is_located, self.recovery = OVERALL, True, 0
        self.while_faulty = replace(self.tallies[OVERALL])

    def close(self, time: int, resolution: str) -> None:
        self.resolved_at, self.resolution = time, resolution

    @property
    def examples(self) -> list[str]:
        return [turn_id for turn_id, profile in self.failures if self.segment in segments_of(profile)][-EXAMPLES:]

    def rates(self) -> tuple[float, float]:
        """The usual failure rate, and the rate during the fault: of turns, unweighted, as a report gives it."""
        whole = self.while_faulty
        return whole.expected / whole.n, whole.failed / whole.count

    def amounts(self) -> tuple[float, float]:
        """The geometric means of a latency or cost: as usual, and during the fault."""
        whole = self.while_faulty
        return exp(whole.typical / whole.n), exp(whole.amount / whole.n)

    def _count(self, scored: Scored) -> None:
        for segment in segments_of(scored.visit.profile):
            if not self.is_located or segment in (OVERALL, self.segment):
                if segment not in self.tallies:
                    self.tallies[segment] = Tally()
                self.tallies[segment].add(scored, segment)
        if scored.failed and not self.is_located and self.recovery < 2:
            self.failures = [*self.failures[1 - FAILURES_KEPT :], (scored.visit.turn_id, scored.visit.profile)]

    def _locate(self) -> None:
        before, overall = self.segment, self.tallies[OVERALL]
        self.segment, self.suspects = locate(self.tallies)
        self.deployed = sorted(
            segment
            for segment, tally in self.tallies.items()
            if dimension_of(segment) in DEPLOYED and tally.failures - tally.expected > self._excess() / 3
        )
        if self.segment != before or not self.while_faulty.count:
            self.recovery, self.while_faulty = 0, replace(self.tallies[self.segment])
        self.is_located = overall.count > 4 * self.count_at_alarm + 300

    def _excess(self) -> float:
        return max(0.0, self.tallies[self.segment].failures - self.tallies[self.segment].expected)

    def _miss(self, time: int) -> None:
        """A release that was rolled back gives no evidence of recovery: it only stops appearing."""
        self.absent += 1
        usual_gap = (self.tallies[OVERALL].count - self.absent) / self.tallies[self.segment].count
        is_deployed = dimension_of(self.segment) in (*DEPLOYED, "tool")
        if self.absent > max(100, 40 * usual_gap) and (is_deployed or time > self.last_seen + GONE_AFTER):
            self.close(time, "retired")
