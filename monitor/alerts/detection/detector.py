"""The detector: a pure fold over one measure's observations, in order of turn time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import log

from monitor.alerts.detection.baseline import MONTH, Baseline
from monitor.alerts.detection.cusum import FLOOR_RATIOS, RATIOS, CusumState, hazard_of, threshold_for
from monitor.alerts.detection.diagnosis import Scored, dominant_user, onset
from monitor.alerts.detection.expected_rates import HIGH_AMOUNT, Level, Policy, level_of, overall_tested
from monitor.alerts.detection.incident import Incident
from monitor.alerts.detection.observations import Observation, ObservedTurn, Replay, segments_of, stratum_of
from monitor.alerts.detection.session_weights import SessionWeighter

THRESHOLD_WHILE_TRAFFIC_IS_UNKNOWN = 7.0
SEGMENT_SURCHARGE = 1.25
"""A failure counts in several segments, and each is one more chance of a false alarm."""


@dataclass(slots=True)
class State:
    """All that a checkpoint holds."""

    baseline: Baseline = field(default_factory=Baseline)
    amounts: Baseline = field(default_factory=Baseline)
    """The logarithms of a latency or cost."""
    crowd: SessionWeighter = field(default_factory=SessionWeighter)
    runs: dict[str, CusumState] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)


def threshold_of(baseline: Baseline, policy: Policy) -> float:
    if not baseline.recent_count:
        return THRESHOLD_WHILE_TRAFFIC_IS_UNKNOWN
    return threshold_for(baseline.per_month * overall_tested(baseline, policy), policy.false_alarms_per_month)


class ChangeDetector:
    def __init__(self, policy: Policy, replay: Replay, state: State | None = None) -> None:
        self.state = state or State()
        self.closed: list[Incident] = []
        self._policy, self._replay = policy, replay
        self._ratios = RATIOS if policy.limit is None else FLOOR_RATIOS
        self._refresh()

    @property
    def incidents(self) -> list[Incident]:
        return [*self.closed, *self.state.incidents]

    def observe(self, observations: Iterable[Observation]) -> None:
        state, of_amounts = self.state, self._policy.of_amounts
        weigh = state.crowd.weigh
        for visit, value in observations:
            weight = weigh(visit)
            if not weight:
                continue
            failed = self._is_high(visit, value) if of_amounts else bool(value)
            if self._is_watching:
                if state.incidents and self._follow(self._score(visit, weight, value)):
                    continue
                level = self._levels.get(visit.profile) or self._level(visit.profile)
                if not failed:
                    if state.runs:
                        self._pass(weight, level)
                elif tripped := self._fail(visit.time, weight, level):
                    self._trip(visit, tripped)
                    continue
            if not state.incidents:
                self._learn(visit, weight, value, failed)

    def accept(self, time: int) -> None:
        """End the open incidents, and take what was seen since their onset as the baseline."""
        state = self.state
        if not state.incidents:
            return
        seen = self._replay(min(incident.since for incident in state.incidents), time - 1)
        for incident in state.incidents:
            incident.close(time, "accepted")
        self.closed += state.incidents
        state.incidents, state.runs, state.baseline, state.amounts = [], {}, Baseline(), Baseline()
        for visit, weight, value in self._weighed(seen):
            self._learn(visit, weight, value, self._is_high(visit, value) if self._policy.of_amounts else bool(value))
        self._refresh()

    def restart(self) -> None:
        """Learn the baseline afresh, unless an incident is open."""
        if not self.state.incidents:
            self.state = State(crowd=self.state.crowd)
            self._refresh()

    def _refresh(self) -> None:
        baseline = self.state.baseline
        self._levels: dict[str, Level] = {}
        self._typical: dict[str, float] = {}
        self._is_watching = baseline.is_learned or self._policy.limit is not None
        self._threshold = threshold_of(baseline, self._policy)

    def _level(self, profile: str) -> Level:
        if profile not in self._levels:
            self._levels[profile] = level_of(profile, self.state.baseline, self._policy)
        return self._levels[profile]

    def _typical_for(self, profile: str) -> float:
        if profile not in self._typical:
            self._typical[profile] = self.state.amounts.mean_in(stratum_of(profile))
        return self._typical[profile]

    def _is_high(self, visit: ObservedTurn, amount: float) -> bool:
        return bool(self.state.amounts.n) and log(amount) > self._typical_for(visit.profile) + HIGH_AMOUNT

    def _score(self, visit: ObservedTurn, weight: float, value: float) -> Scored:
        level = self._level(visit.profile)
        if self._policy.of_amounts:
            return Scored(
                visit, weight, self._is_high(visit, value), level, log(value), self._typical_for(visit.profile)
            )
        return Scored(visit, weight, bool(value), level)

    def _learn(self, visit: ObservedTurn, weight: float, value: float, failed: bool) -> None:
        state = self.state
        if self._policy.of_amounts:
            has_scale = bool(state.amounts.n)
            if state.amounts.add(visit.time, visit.profile, weight, log(value)):
                self._typical = {}
            if not has_scale:
                return
        if state.baseline.add(visit.time, visit.profile, weight, failed):
            state.runs = {s: run for s, run in state.runs.items() if run.last_failure > visit.time - 6 * MONTH}
            self._refresh()

    def _pass(self, weight: float, level: Level) -> None:
        runs, exposure = self.state.runs, weight * level.hazard
        for segment in level.watched:
            if segment in runs:
                runs[segment].exposure += exposure

    def _fail(self, time: int, weight: float, level: Level) -> list[str]:
        """Returns the segments whose evidence is now past the threshold."""
        runs, tripped = self.state.runs, []
        for segment in level.watched:
            run = runs.get(segment) or runs.setdefault(segment, CusumState(time, time))
            if own := level.own.get(segment):
                run.fail(time, weight, own[1], hazard_of(own[1]) / level.hazard, self._ratios)
            else:
                run.fail(time, weight, level.tested, 1, self._ratios)
            needed = self._threshold + (SEGMENT_SURCHARGE if segment else 0)
            if max(run.sums) > needed and run.evidence > needed:
                tripped.append(segment)
        return tripped

    def _follow(self, scored: Scored) -> bool:
        """Whether an open incident accounts for the observation. The rest of the traffic is still watched."""
        state = self.state
        is_claimed = any(incident.follow(scored) for incident in state.incidents)
        if over := [incident for incident in state.incidents if incident.resolution]:
            self.closed += over
            state.incidents = [incident for incident in state.incidents if not incident.resolution]
        return is_claimed

    def _trip(self, visit: ObservedTurn, tripped: Sequence[str]) -> None:
        state = self.state
        segment = max(tripped, key=lambda segment: state.runs[segment].evidence)
        seen = self._look_back(state.runs[segment].since, visit)
        state.runs = {}
        if not seen:
            return
        since_onset = seen[onset(seen, segment) :]
        person = dominant_user(since_onset, segment, self._threshold)
        if person is not None and state.crowd.mute(person, visit.time):
            for scored in (scored for scored in seen if scored.visit.person != person):
                if scored.failed:
                    self._fail(scored.visit.time, scored.weight, scored.level)
                else:
                    self._pass(scored.weight, scored.level)
            return
        for incident in state.incidents:
            if since_onset[0].visit.time <= 2 * incident.fired_at - incident.since:
                incident.widen()
                return
        state.incidents.append(Incident.open(since_onset, self._threshold))
        state.baseline.discard_recent()
        state.amounts.discard_recent()

    def _look_back(self, since: int, last: ObservedTurn) -> list[Scored]:
        seen = list(self._replay(since, last.time))
        while seen and seen[-1][0].turn_id != last.turn_id:
            seen.pop()
        claimed = {incident.segment for incident in self.state.incidents}
        scored = (self._score(*weighed) for weighed in self._weighed(seen))
        return [s for s in scored if claimed.isdisjoint(segments_of(s.visit.profile))]

    def _weighed(self, seen: Iterable[Observation]) -> list[tuple[ObservedTurn, float, float]]:
        crowd = SessionWeighter(muted=self.state.crowd.muted)
        return [(visit, weight, value) for visit, value in seen if (weight := crowd.weigh(visit))]
