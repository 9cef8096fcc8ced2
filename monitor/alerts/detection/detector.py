"""Detects a rise in one measure's failure rate. It reads observations in order of turn time, and does no I/O.

A CUSUM for each segment, and a scan at the end of each block, propose changes. A two-sample test on the replayed
observations confirms one, and an incident then follows it until it is over. The baseline is frozen meanwhile.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import log

from monitor.alerts.detection.baseline import MONTH, Baseline
from monitor.alerts.detection.confirmation import ChangeTest, ConfirmedChange
from monitor.alerts.detection.counts import StratifiedCounts, count_observations, sum_counts
from monitor.alerts.detection.cusum import FLOOR_RATIOS, RATIOS, CusumState, hazard_of
from monitor.alerts.detection.diagnosis import ScoredObservation, dominant_user, likeliest_onset
from monitor.alerts.detection.expected_rates import (
    HIGH_AMOUNT,
    DetectionPolicy,
    ExpectedRate,
    expected_rate,
    least_margin,
    overall_tested,
)
from monitor.alerts.detection.incident import Incident
from monitor.alerts.detection.observations import (
    Observation,
    ObservedTurn,
    Replay,
    WeightedObservation,
    segments_of,
    stratum_of,
)
from monitor.alerts.detection.scan import CandidateChange, scan_recent_blocks
from monitor.alerts.detection.session_weights import SessionWeighter
from monitor.alerts.detection.thresholds import SEGMENT_SURCHARGE, Thresholds, thresholds_for
from monitor.core.clock import DAY, FOREVER

RETRY_FACTOR = 1.1
"""A CUSUM whose crossing was not confirmed is tested again once its evidence has grown by this factor."""
EVIDENCE_TO_UPHOLD = 1.0
"""An alert that was already sent is kept as long as the evidence for it is at least this."""

BudgetShare = Callable[[int], float]
"""Gives the stream's share of the false-alarm budget on the day that starts at the given time."""


@dataclass(slots=True)
class DetectorState:
    """The detector's whole state, which is saved as a checkpoint."""

    baseline: Baseline = field(default_factory=Baseline)
    amounts: Baseline = field(default_factory=Baseline)
    """The logarithms of a latency or cost."""
    weighter: SessionWeighter = field(default_factory=SessionWeighter)
    cusums: dict[str, CusumState] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)
    """The open ones."""
    has_passed: bool = False
    replay_from: int = -FOREVER
    """Observations before this time are not read again: they belong to a closed incident or an earlier baseline."""


class ChangeDetector:
    """Folds observations into its state. The result does not depend on how they are split between calls."""

    def __init__(
        self,
        policy: DetectionPolicy,
        replay: Replay,
        state: DetectorState | None = None,
        budget_share: BudgetShare = lambda _: 1,
    ) -> None:
        self.state = state or DetectorState()
        self.closed: list[Incident] = []
        self._policy, self._replay, self._budget_share = policy, replay, budget_share
        self._ratios = RATIOS if policy.limit is None else FLOOR_RATIOS
        self._refresh()

    @property
    def incidents(self) -> list[Incident]:
        """The incidents that this detector closed, and then those that are open."""
        return [*self.closed, *self.state.incidents]

    @property
    def tested_rate(self) -> float:
        """The average failure rate above which the CUSUM for all traffic gains evidence."""
        return overall_tested(self._history, self._policy, self._margin)

    def thresholds_at(self, time: int) -> Thresholds:
        """Return the thresholds for an observation at this time."""
        day = time - time % DAY
        if day not in self._thresholds:
            budget = self._policy.false_alarms_per_month * self._budget_share(day)
            self._thresholds[day] = thresholds_for(self.state.baseline, self.tested_rate, budget)
        return self._thresholds[day]

    def observe(self, observations: Iterable[Observation]) -> None:
        """Take the next observations, in order of time."""
        state, of_amounts = self.state, self._policy.of_amounts
        weigh = state.weighter.weigh
        for turn, value in observations:
            if not state.has_passed:
                if value and self._policy.starts_at_first_pass:
                    continue
                state.has_passed = True
            if not (weight := weigh(turn)):
                continue
            failure = self._is_high(turn, value) if of_amounts else value
            if self._is_watching and (failure or state.cusums or state.incidents):
                if state.incidents and self._follow_incidents(WeightedObservation(turn, weight, failure, value)):
                    continue
                expected = self._expected.get(turn.profile) or self._expect(turn.profile)
                if failure < 1 and state.cusums:
                    self._add_pass(weight * (1 - failure), expected)
                crossed = failure and self._add_failure(turn.time, weight * failure, expected)
                if crossed and self._test_crossing(turn, crossed):
                    continue
            if not state.incidents and self._learn(turn, weight, failure, value):
                self._scan(turn)

    def accept(self, time: int) -> None:
        """End the open incidents, and take what was seen since their onset as the baseline."""
        state = self.state
        if not state.incidents:
            return
        seen = self._replay(min(incident.since for incident in state.incidents), time - 1)
        for incident in state.incidents:
            incident.close(time, "accepted")
        self.closed += state.incidents
        state.incidents = []
        self.restart(time)
        weighter = SessionWeighter(muted=state.weighter.muted)
        for turn, value in seen:
            if weight := weighter.weigh(turn):
                self._learn(turn, weight, self._is_high(turn, value) if self._policy.of_amounts else value, value)
        self._settle()

    def restart(self, time: int) -> None:
        """Learn the baseline afresh from `time` on. While an incident is open, it does nothing."""
        state = self.state
        if not state.incidents:
            state.baseline, state.amounts, state.cusums, state.replay_from = Baseline(), Baseline(), {}, time
            self._refresh()

    def uphold(self, segment: str, since: int, time: int) -> None:
        """Open an incident for an alert that had fired before `time`, unless the data no longer support it at all."""
        if not self.state.incidents and (seen := self._replay(since, time - 1)):
            self._investigate(CandidateChange(segment, since, EVIDENCE_TO_UPHOLD), seen[-1][0], is_upheld=True)

    def _refresh(self) -> None:
        """Drop what was derived from the baseline."""
        state = self.state
        self._history, self._typical_amounts = state.baseline.lagged(), state.amounts.lagged()
        self._margin = least_margin(self._policy, state.baseline.per_month)
        self._expected: dict[str, ExpectedRate] = {}
        self._thresholds: dict[int, Thresholds] = {}
        self._is_watching = state.baseline.is_learned or bool(state.incidents) or self._policy.limit is not None

    def _settle(self) -> None:
        self.state.baseline.settle()
        self.state.amounts.settle()
        self._refresh()

    def _expect(self, profile: str) -> ExpectedRate:
        if profile not in self._expected:
            self._expected[profile] = expected_rate(profile, self._history, self._policy, self._margin)
        return self._expected[profile]

    def _is_high(self, turn: ObservedTurn, amount: float) -> bool:
        typical = self._typical_amounts
        return bool(typical.n) and log(amount) > typical.mean_in(stratum_of(turn.profile)) + HIGH_AMOUNT

    def _score(self, observation: WeightedObservation, expected: ExpectedRate) -> ScoredObservation:
        turn, weight, failure, value = observation
        if not self._policy.of_amounts:
            return ScoredObservation(turn, weight, failure, expected)
        typical = self._typical_amounts.mean_in(stratum_of(turn.profile))
        return ScoredObservation(turn, weight, failure, expected, log(value), typical)

    def _score_against(self, seen: Sequence[WeightedObservation], history: StratifiedCounts) -> list[ScoredObservation]:
        profiles = {observation.turn.profile for observation in seen}
        expected = {profile: expected_rate(profile, history, self._policy, self._margin) for profile in profiles}
        return [self._score(observation, expected[observation.turn.profile]) for observation in seen]

    def _learn(self, turn: ObservedTurn, weight: float, failure: float, value: float) -> bool:
        """Add an observation to the baseline, and return whether that closed a block."""
        state = self.state
        if self._policy.of_amounts:
            has_scale = bool(self._typical_amounts.n)
            if state.amounts.add(turn.time, turn.profile, weight, log(value)):
                self._typical_amounts = state.amounts.lagged()
            if not has_scale:
                return False
        if not state.baseline.add(turn.time, turn.profile, weight, failure):
            return False
        state.cusums = {s: cusum for s, cusum in state.cusums.items() if cusum.last_failure > turn.time - 6 * MONTH}
        self._refresh()
        return True

    def _add_pass(self, weight: float, expected: ExpectedRate) -> None:
        cusums, exposure = self.state.cusums, weight * expected.hazard
        for segment in expected.watched:
            if segment in cusums:
                cusums[segment].exposure += exposure

    def _add_failure(self, time: int, weight: float, expected: ExpectedRate) -> list[str]:
        """Add a failure to the CUSUMs of its segments, and return the segments that are now past their threshold."""
        cusums, threshold, crossed = self.state.cusums, self.thresholds_at(time).cusum, []
        for segment in expected.watched:
            cusum = cusums.get(segment) or cusums.setdefault(segment, CusumState(time, time))
            if own := expected.by_segment.get(segment):
                cusum.add_failure(time, weight, own[1], hazard_of(own[1]) / expected.hazard, self._ratios)
            else:
                cusum.add_failure(time, weight, expected.tested, 1, self._ratios)
            needed = max(threshold + (SEGMENT_SURCHARGE if segment else 0), cusum.retry_above)
            if max(cusum.sums) > needed and cusum.evidence > needed:
                crossed.append(segment)
        return crossed

    def _follow_incidents(self, observation: WeightedObservation) -> bool:
        """Pass an observation to the open incidents, and return whether it belongs to one of them.

        Traffic that belongs to none is still watched for other changes.
        """
        state, scored = self.state, self._score(observation, self._expect(observation.turn.profile))
        is_claimed = any(incident.follow(scored, may_widen=len(state.incidents) == 1) for incident in state.incidents)
        if over := [incident for incident in state.incidents if incident.resolution]:
            self.closed += over
            state.incidents = [incident for incident in state.incidents if not incident.resolution]
            state.replay_from = observation.turn.time
            self._refresh()
        return is_claimed

    def _test_crossing(self, turn: ObservedTurn, crossed: Sequence[str]) -> bool:
        cusums = self.state.cusums
        segment = max(crossed, key=lambda segment: cusums[segment].evidence)
        for name in crossed:
            cusums[name].retry_above = RETRY_FACTOR * cusums[name].evidence
        needed = self.thresholds_at(turn.time).cusum
        return self._investigate(CandidateChange(segment, cusums[segment].since, needed), turn)

    def _scan(self, turn: ObservedTurn) -> None:
        baseline, policy = self.state.baseline, self._policy
        if policy.limit is None and baseline.is_learned:
            candidate = scan_recent_blocks(baseline, self.thresholds_at(turn.time), policy.min_change)
            if candidate:
                self._investigate(candidate, turn)

    def _investigate(self, candidate: CandidateChange, last: ObservedTurn, *, is_upheld: bool = False) -> bool:
        """Test a candidate on the replayed observations. Returns whether it opened an incident or muted a person."""
        state, thresholds = self.state, self.thresholds_at(last.time)
        start = state.baseline.block_start(
            min([candidate.since, *(v.since for v in state.baseline.new_values.values())])
        )
        seen, earlier = self._look_back(start, last), state.baseline.before(start)
        if not seen:
            return False
        change: ConfirmedChange | None
        if self._policy.limit is None:
            test = ChangeTest(earlier, seen, self._policy.min_change)
            change = test.confirm(candidate, thresholds.new_value, self._score_against)
        else:
            change = self._floor_breach(candidate, seen, is_upheld)
        if change is None:
            return False

        healthy, faulty = seen[: change.onset], seen[change.onset :]
        history = sum_counts([earlier, count_observations(healthy, earlier)])
        person = dominant_user(self._score_against(faulty, history), change.segment, thresholds.cusum)
        state.cusums = {}
        if person is not None and state.weighter.mute(person, last.time):
            self._continue_without(person, start, seen)
        else:
            self._open_incident(start, healthy, faulty, change.causes)
        return True

    def _floor_breach(
        self, candidate: CandidateChange, seen: Sequence[WeightedObservation], is_upheld: bool
    ) -> ConfirmedChange | None:
        """Return the change for a candidate that crossed a floor, or None if the data do not support it.

        A floor is known exactly, so its CUSUM needs no two-sample test to confirm it.
        """
        scored = self._score_against([one for one in seen if one.turn.time >= candidate.since], self._history)
        if not scored or (is_upheld and sum(one.weight * (one.failure - one.expected.usual) for one in scored) <= 0):
            return None
        onset = len(seen) - len(scored) + likeliest_onset(scored, candidate.segment)
        return ConfirmedChange(onset, candidate.segment, [])

    def _continue_without(self, person: int, start: int, seen: Sequence[WeightedObservation]) -> None:
        """Count the observations since `start` again, without those of a person who was just muted."""
        others = [observation for observation in seen if observation.turn.person != person]
        if not self.state.incidents:
            self._relearn(start, others)
            self._refresh()
        for turn, weight, failure, _ in others:
            self._add_pass(weight * (1 - failure), self._expect(turn.profile))
            if failure:
                self._add_failure(turn.time, weight * failure, self._expect(turn.profile))

    def _open_incident(
        self,
        start: int,
        healthy: Sequence[WeightedObservation],
        faulty: Sequence[WeightedObservation],
        causes: list[str],
    ) -> None:
        state, onset = self.state, faulty[0].turn.time
        for incident in state.incidents:
            if onset <= 2 * incident.fired_at - incident.since:
                incident.widen()
                return
        if not state.incidents:
            # Whatever the baseline has already learned of the fault is taken out again.
            self._relearn(start, healthy)
            if state.amounts.before(amounts_start := state.amounts.block_start(onset)).n:
                state.amounts.rewind(amounts_start)
            self._settle()
        state.incidents.append(Incident.open(self._score_against(faulty, self._history), causes))
        self._is_watching = True

    def _relearn(self, start: int, observations: Sequence[WeightedObservation]) -> None:
        baseline = self.state.baseline
        baseline.rewind(start)
        for turn, weight, failure, _ in observations:
            baseline.add(turn.time, turn.profile, weight, failure)

    def _look_back(self, since: int, last: ObservedTurn) -> list[WeightedObservation]:
        """Replay the observations from `since` up to `last`, without those that an open incident accounts for."""
        state = self.state
        seen = list(self._replay(max(since, state.replay_from), last.time))
        while seen and seen[-1][0].turn_id != last.turn_id:
            seen.pop()
        weighter, claimed = SessionWeighter(muted=state.weighter.muted), {one.segment for one in state.incidents}
        return [
            WeightedObservation(turn, weight, self._is_high(turn, value) if self._policy.of_amounts else value, value)
            for turn, value in seen
            if (weight := weighter.weigh(turn)) and claimed.isdisjoint(segments_of(turn.profile))
        ]
