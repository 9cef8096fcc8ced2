"""The drop detector: a pure fold over one judge's verdicts, in order of turn time."""

from dataclasses import dataclass, field
from math import exp, log, sqrt

from monitor.clock import DAY, HOUR

ODDS_RATIOS = (1.6, 2.5, 6.0)
BLOCK = 250
"""Verdicts join the baseline one to two blocks late, so that a drop cannot hide in its own baseline."""
PRIOR_VERDICTS = 50
"""How hard a thin stratum is pulled toward the overall rate."""
VERDICTS_PER_SESSION = 2
RECOVERY_EVIDENCE = 7.0
EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Observation:
    time: int
    turn_id: str
    session: int | None
    stratum: str
    segments: tuple[int, ...]
    """The stream comes first."""
    failed: bool


@dataclass(frozen=True, slots=True)
class Policy:
    false_alarms_per_month: float
    """This judge's share of the budget."""
    min_drop: float
    passing: frozenset[int] = frozenset()
    """Segments such as a release, which may stop having traffic: recovery is read from the whole stream."""
    telling: frozenset[int] = frozenset()
    """Tags and topics. They say more than a tool that explains the drop about as well."""


@dataclass(slots=True)
class Run:
    """One segment's verdicts since its evidence of a drop was last zero."""

    since: int
    sums: list[float] = field(default_factory=lambda: [0.0] * len(ODDS_RATIOS))
    n: int = 0
    failures: int = 0
    expected: float = 0
    examples: list[str] = field(default_factory=list)

    @property
    def evidence(self) -> float:
        top = max(self.sums)
        return top + log(sum(exp(value - top) for value in self.sums) / len(self.sums))


@dataclass(slots=True)
class Incident:
    fired_at: int
    last_failure: int
    since: int = 0
    segment: int = 0
    suspects: list[int] = field(default_factory=list)
    baseline: float = 0
    observed: float = 0
    examples: list[str] = field(default_factory=list)
    peak: float = 0
    recovery: float = 0
    resolved_at: int | None = None


@dataclass(slots=True)
class Detector:
    # Each of these holds [verdicts, failures] by stratum, and under "" for all strata together.
    baseline: dict[str, list[int]] = field(default_factory=dict)
    older: dict[str, list[int]] = field(default_factory=dict)
    newer: dict[str, list[int]] = field(default_factory=dict)
    sessions: dict[int, list[int]] = field(default_factory=dict)
    runs: dict[int, Run] = field(default_factory=dict)
    incident: Incident | None = None
    first_time: int | None = None
    seen: int = 0

    def observe(self, verdict: Observation, policy: Policy) -> Incident | None:
        """Take the next verdict. Returns the incident that it resolves, if any."""
        if not self._admit(verdict):
            return None
        if self.baseline:
            usual = self._failure_rate(verdict.stratum)
            n, _ = self.baseline[""]
            tested = min(0.99, usual + max(policy.min_drop / 2, 2 * sqrt(usual * (1 - usual) / n)))
            self._accumulate(verdict, usual, tested)
            if self.incident:
                return self._follow(self.incident, verdict, tested, policy)
            if verdict.failed and self._tripped(verdict, policy):
                self.incident = Incident(fired_at=verdict.time, last_failure=verdict.time)
                self._describe(self.incident, verdict.segments[0], policy)
                self.older, self.newer = {}, {}
                return None
        self._learn(verdict)
        return None

    def _admit(self, verdict: Observation) -> bool:
        """A session's verdicts are far from independent, so only its first few count."""
        if verdict.session is not None:
            count = self.sessions.pop(verdict.session, [0])[0] + 1
            self.sessions[verdict.session] = [count, verdict.time]
            while self.sessions[oldest := next(iter(self.sessions))][1] < verdict.time - HOUR:
                del self.sessions[oldest]
            if count > VERDICTS_PER_SESSION:
                return False
        self.seen += 1
        self.first_time = verdict.time if self.first_time is None else self.first_time
        return True

    def _learn(self, verdict: Observation) -> None:
        for stratum in ("", verdict.stratum):
            _add(self.newer, stratum, 1, verdict.failed)
        if self.newer[""][0] >= BLOCK:
            for stratum, (n, failures) in self.older.items():
                _add(self.baseline, stratum, n, failures)
            self.older, self.newer = self.newer, {}

    def _failure_rate(self, stratum: str) -> float:
        overall = (self.baseline[""][1] + 0.5) / (self.baseline[""][0] + 1)
        n, failures = self.baseline.get(stratum, (0, 0))
        return (failures + PRIOR_VERDICTS * overall) / (n + PRIOR_VERDICTS)

    def _accumulate(self, verdict: Observation, usual: float, tested: float) -> None:
        steps = [verdict.failed * log(odds) - log(1 - tested + odds * tested) for odds in ODDS_RATIOS]
        for segment in verdict.segments:
            if segment not in self.runs and not verdict.failed:
                continue
            run = self.runs.setdefault(segment, Run(verdict.time))
            run.sums = [max(0.0, total + step) for total, step in zip(run.sums, steps, strict=True)]
            run.n, run.failures, run.expected = run.n + 1, run.failures + verdict.failed, run.expected + usual
            if verdict.failed:
                run.examples = [*run.examples[1 - EXAMPLES :], verdict.turn_id]
            if not any(run.sums):
                del self.runs[segment]

    def _tripped(self, verdict: Observation, policy: Policy) -> bool:
        """The run between false alarms grows e-fold for each unit of threshold, so traffic sets it."""
        per_month = self.seen * 30 * DAY / max(verdict.time - (self.first_time or 0), HOUR)
        threshold = max(5.0, log(per_month / policy.false_alarms_per_month) - 3)
        return any(self.runs[segment].evidence > threshold for segment in verdict.segments)

    def _describe(self, incident: Incident, stream: int, policy: Policy) -> None:
        ranked = sorted(self.runs, key=lambda pk: -self.runs[pk].evidence * (1.2 if pk in policy.telling else 1))
        best, overall = self.runs[ranked[0]].evidence, self.runs[stream].evidence if stream in self.runs else 0
        if best <= incident.peak:
            return
        incident.segment = ranked[0] if best > overall + 1 else stream
        incident.suspects = [pk for pk in ranked if pk != stream and self.runs[pk].evidence > best / 4][:5]
        run = self.runs.get(incident.segment) or self.runs[ranked[0]]
        incident.peak, incident.since, incident.examples = best, min(run.since, incident.fired_at), run.examples
        incident.baseline, incident.observed = 1 - run.expected / run.n, 1 - run.failures / run.n

    def _follow(self, incident: Incident, verdict: Observation, tested: float, policy: Policy) -> Incident | None:
        if verdict.failed:
            self._describe(incident, verdict.segments[0], policy)
        if incident.segment not in verdict.segments and incident.segment not in policy.passing:
            return None
        faulty = min(0.9, max(1 - incident.observed, 1.5 * tested))
        step = log(tested / faulty) if verdict.failed else log((1 - tested) / (1 - faulty))
        incident.recovery = max(0.0, incident.recovery + step)
        if verdict.failed:
            incident.last_failure = verdict.time
        if incident.recovery < RECOVERY_EVIDENCE:
            return None
        incident.resolved_at, self.incident, self.runs = verdict.time, None, {}
        return incident


def _add(counts: dict[str, list[int]], stratum: str, n: int, failures: int) -> None:
    before = counts.get(stratum, (0, 0))
    counts[stratum] = [before[0] + n, before[1] + failures]
