"""Seeded verdicts of one judge over eight tags, and what three kinds of detector make of them."""

import random
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass, field
from itertools import accumulate

from monitor.alerts.detection.baseline import MONTH
from monitor.alerts.detection.detector import ChangeDetector
from monitor.alerts.detection.expected_rates import Policy
from monitor.alerts.detection.measures import JUDGES_SHARE
from monitor.alerts.detection.observations import ObservedTurn, profile_of
from monitor.config.alerts import AlertsConfig
from monitor.core.clock import DAY

SHARES = (0.25, 0.2, 0.15, 0.1, 0.1, 0.1, 0.05, 0.05)
PROFILES = [profile_of([("tag", f"tag{tag}")]) for tag in range(len(SHARES))]
SMALL_TAG = 3


@dataclass
class Traffic:
    per_month: int = 50_000
    rates: tuple = (0.08,) * 8
    shares: tuple = SHARES
    wobble: float = 0
    """The standard deviation of each day's rate."""
    session_length: int = 1
    correlation: float = 0


@dataclass
class Stream:
    seed: int
    observations: list = field(default_factory=list)
    time: int = 0

    def __post_init__(self):
        self.pick = random.Random(self.seed)

    def add(self, count, traffic):
        pick, gap, weights = self.pick, MONTH // traffic.per_month, list(accumulate(traffic.shares))
        day, shift, length = None, 0, traffic.session_length
        for tag in pick.choices(range(8), cum_weights=weights, k=count // length):
            if traffic.wobble and self.time // DAY != day:
                day, shift = self.time // DAY, pick.gauss(0, traffic.wobble)
            rate = traffic.rates[tag] + shift
            session, mood = len(self.observations) if length > 1 else None, pick.random() < rate
            for _ in range(length):
                # Two turns both copy the session's mood with a chance that is the correlation.
                copies = traffic.correlation and pick.random() < traffic.correlation**0.5
                self.put(gap, session, session, tag, mood if copies else pick.random() < rate)
        return self

    def put(self, gap, session, person, tag, failed):
        self.time += gap
        self.observations.append((ObservedTurn(self.time, str(self.time), session, person, PROFILES[tag]), failed))


def incidents(stream, judges=1):
    """By the product's detector, with the default settings. Each is (position of the alarm, first suspect)."""
    settings, seen = AlertsConfig(), stream.observations
    times = [visit.time for visit, _ in seen]
    policy = Policy(settings.false_alarms_per_month * JUDGES_SHARE / judges, settings.min_drop / 100)
    detector = ChangeDetector(policy, lambda since, until: seen[bisect_left(times, since) : bisect_right(times, until)])
    alarms = {}
    # In small steps once something is wrong, to see the suspect that the notice would name.
    for start in range(0, len(seen), 5):
        detector.observe(seen[start : start + 5])
        for incident in detector.state.incidents:
            alarms.setdefault(incident.fired_at, next(iter(incident.suspects), None))
    return [(bisect_left(times, time), suspect) for time, suspect in sorted(alarms.items())]


def window_alarms(stream, size, most_failures):
    """It fires once, and is ready again when the window is back to 10% failures."""
    window, failures, is_firing, alarms = deque(), 0, False, []
    for position, (_, failed) in enumerate(stream.observations):
        window.append(failed)
        failures += failed - (window.popleft() if len(window) > size else 0)
        if failures > most_failures and not is_firing:
            alarms.append((position, None))
        is_firing = failures > (size / 10 if is_firing else most_failures)
    return alarms


DETECTORS = {
    "Turnwatch": incidents,
    "a window of 200, tuned": lambda stream: window_alarms(stream, 200, 31),
    "under 85% of the last 100": lambda stream: window_alarms(stream, 100, 15),
}
LEARNING = 5000


def after_learning(seed, before, after, count):
    return Stream(seed).add(LEARNING, before).add(count, after)


def first_alarm(detect, stream):
    """(verdicts since the change, first suspect), or None."""
    return next(
        ((position - LEARNING + 1, suspect) for position, suspect in detect(stream) if position >= LEARNING), None
    )


def overall_drop(seed):
    return after_learning(seed, Traffic(), Traffic(rates=(0.21,) * 8), 1000)


def drop_in_a_small_tag(seed):
    before, after = ([*[0.078] * SMALL_TAG, rate, *[0.078] * (7 - SMALL_TAG)] for rate in (0.1, 0.4))
    return after_learning(seed, Traffic(rates=before), Traffic(rates=after), 4000)


def shifted_mix(seed):
    """The hardest tag grows from a tenth of the traffic to half, and no tag gets worse."""
    rates = (0.04, 0.05, 0.06, 0.3, 0.06, 0.06, 0.08, 0.08)
    shares = [0.5 if tag == SMALL_TAG else share * 0.5 / 0.9 for tag, share in enumerate(SHARES)]
    return after_learning(seed, Traffic(rates=rates), Traffic(rates=rates, shares=shares), 5000)


def one_user_fails(seed, times=200):
    stream = Stream(seed).add(LEARNING, Traffic())
    for number in range(times):
        stream.add(2, Traffic()).put(1, -1 - number // 5, -1, SMALL_TAG, True)
    return stream.add(2000, Traffic())
