"""Seeded streams of one measure's observations, the scenarios made of them, and what detectors make of those."""

import random
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from monitor.alerts.detection.baseline import MONTH
from monitor.alerts.detection.detector import ChangeDetector
from monitor.alerts.detection.expected_rates import DetectionPolicy
from monitor.alerts.detection.measures import JUDGES_SHARE, OUTCOME_SHARE
from monitor.alerts.detection.observations import ObservedTurn, profile_of
from monitor.config.alerts import AlertsConfig
from monitor.core.clock import DAY

SHARES = (0.25, 0.2, 0.15, 0.1, 0.1, 0.1, 0.05, 0.05)
SMALL_TAG = 3
OLD, YOUNG = 5000, 1000
"""Verdicts of history."""


@dataclass
class Traffic:
    rates: tuple = (0.08,) * 8
    """The failure rate of each tag."""
    shares: tuple = SHARES
    per_month: int = 50_000
    release: str | None = None
    daily_releases: bool = False
    arms: tuple = ()
    """(name, share, failure rate or None for the tag's) for each value of `metadata.arm`."""
    wobble: float = 0
    """The standard deviation of each day's rate."""
    session_length: int = 1
    correlation: float = 0
    stars: tuple = ()
    """The shares of the ratings 1 to 5, which then take the place of verdicts."""


def flat(rate, **fields):
    return Traffic(rates=(rate,) * 8, **fields)


@cache
def profile(tag, release=None, arm=None):
    return profile_of(pair for pair in [("tag", f"tag{tag}"), ("release", release), ("metadata.arm", arm)] if pair[1])


@dataclass
class Stream:
    seed: int
    observations: list = field(default_factory=list)
    time: int = 0
    change: int = 0
    """The position at which the scenario's history ends."""
    budget_share: float = JUDGES_SHARE

    def __post_init__(self):
        self.pick = random.Random(self.seed)

    def add(self, count, traffic):
        pick, gap, length = self.pick, MONTH // traffic.per_month, traffic.session_length
        day, shift, release, arms = None, 0, traffic.release, traffic.arms or [(None, 1, None)]
        tags = pick.choices(range(len(traffic.shares)), cum_weights=list(accumulate(traffic.shares)), k=count // length)
        for tag, (arm, _, arm_rate) in zip(tags, pick.choices(arms, [a[1] for a in arms], k=len(tags)), strict=True):
            if self.time // DAY != day:
                day, shift = self.time // DAY, pick.gauss(0, traffic.wobble)
                release = f"day{day}" if traffic.daily_releases else release
            rate, own = (traffic.rates[tag] if arm_rate is None else arm_rate) + shift, profile(tag, release, arm)
            session, mood = len(self.observations) if length > 1 else None, pick.random() < rate
            if traffic.stars:
                mood = 1 - pick.choices(range(1, 6), traffic.stars)[0] / 5
            for _ in range(length):
                # Two turns both copy the session's mood with a chance that is the correlation.
                copies = length == 1 or pick.random() < traffic.correlation**0.5
                self.put(gap, session, session, own, mood if copies else pick.random() < rate)
        return self

    def put(self, gap, session, person, own_profile, failed):
        self.time += gap
        self.observations.append((ObservedTurn(self.time, str(self.time), session, person, own_profile), failed))


def scenario(seed, history, before, count, after, **fields):
    return Stream(seed, change=history, **fields).add(history, before).add(count, after)


class Alarm(NamedTuple):
    delay: int
    """Observations since the change. Zero or less for an alarm during the history."""
    suspect: str | None = None
    """The first suspect when it fired, which is the one that the notice names."""
    is_firing: bool = True
    """At the end of the stream."""


def detector_for(stream, judges=1, state=None):
    settings, seen = AlertsConfig(), stream.observations
    times = [turn.time for turn, _ in seen]
    policy = DetectionPolicy(settings.false_alarms_per_month * stream.budget_share / judges, settings.min_drop / 100)
    return ChangeDetector(policy, lambda a, b: seen[bisect_left(times, a) : bisect_right(times, b)], state)


def alarms(stream, judges=1):
    """The product's alarms, with the default settings."""
    detector, seen, suspects = detector_for(stream, judges), stream.observations, {}
    for start in range(0, len(seen), 10):
        detector.observe(seen[start : start + 10])
        for incident in detector.state.incidents:
            suspects.setdefault(incident.fired_at, next(iter(incident.suspects), None))
    return [
        Alarm(
            bisect_left(seen, incident.fired_at, key=lambda observation: observation[0].time) - stream.change + 1,
            suspects.get(incident.fired_at),
            incident.resolution is None,
        )
        for incident in sorted(detector.incidents, key=lambda incident: incident.fired_at)
    ]


def window_alarms(stream, size, most_failures):
    """A sliding window's alarms. It fires once, and is ready again when the window is back to 10% failures."""
    window, failures, is_firing, found = deque(), 0, False, []
    for position, (_, failed) in enumerate(stream.observations):
        window.append(failed)
        failures += failed - (window.popleft() if len(window) > size else 0)
        if failures > most_failures and not is_firing:
            found.append(Alarm(position - stream.change + 1))
        is_firing = failures > (size / 10 if is_firing else most_failures)
    return found


def first_alarm(stream, detect=alarms):
    """The first alarm after the change, or None."""
    return next((alarm for alarm in detect(stream) if alarm.delay > 0), None)


def overall_drop(seed):
    return scenario(seed, OLD, Traffic(), 1000, flat(0.21))


def drop_in_a_small_tag(seed):
    before, after = ([*[0.078] * SMALL_TAG, rate, *[0.078] * (7 - SMALL_TAG)] for rate in (0.1, 0.4))
    return scenario(seed, OLD, Traffic(before), 2000, Traffic(after))


def bad_release(seed, before=0.02, after=0.07, history=YOUNG, count=5000, **fields):
    return scenario(seed, history, flat(before, release="v1", **fields), count, flat(after, release="v2", **fields))


def unmarked_drop(seed, before=0.02, after=0.07, history=YOUNG, count=1500):
    return scenario(seed, history, flat(before), count, flat(after))


def new_tag(seed, share=0.05):
    return scenario(seed, YOUNG, flat(0.03), 3000, Traffic((*[0.03] * 8, 0.4), (*SHARES, share)))


def new_arm(seed, share=0.1):
    before, after = (("control", 1, None),), (("control", 1 - share, None), ("new", share, 0.4))
    return scenario(seed, YOUNG, flat(0.03, arms=before), 3000, flat(0.03, arms=after))


def both_tags_fall_while_the_mix_improves(seed):
    before, after = Traffic((0.02, 0.3), (0.2, 0.8), release="v1"), Traffic((0.1, 0.5), (0.9, 0.1), release="v2")
    return scenario(seed, YOUNG, before, 1000, after)


def shifted_mix(seed, history=OLD, share=0.5, release=None):
    """The hardest tag grows from a tenth of the traffic to `share`, and no tag gets worse."""
    before = Traffic((0.04, 0.05, 0.06, 0.3, 0.06, 0.06, 0.08, 0.08), release=release and "v1")
    shares = [share if tag == SMALL_TAG else own * (1 - share) / 0.9 for tag, own in enumerate(SHARES)]
    return scenario(seed, history, before, 5000, replace(before, shares=shares, release=release))


def weaker_plan(seed, share_after=0.1, history=YOUNG):
    """A tenth of the traffic has always failed 25%, against 3%."""
    before, after = ((("pro", 1 - share, 0.03), ("free", share, 0.25)) for share in (0.1, share_after))
    return scenario(seed, history, Traffic(arms=before), 5000, Traffic(arms=after))


def outcome_drop(seed, before, after):
    return scenario(seed, YOUNG, before, 200, after, budget_share=OUTCOME_SHARE)


OUTCOME_DROPS = {
    "resolution 79% to 31%": (flat(0.21), flat(0.69)),
    "conversion 20% to 2%": (flat(0.8), flat(0.98)),
    "a rating 4.7 to 2.0": (Traffic(stars=(1, 1, 4, 15, 79)), Traffic(stars=(42, 30, 17, 8, 3))),
}


def one_user_fails(seed, times=200):
    stream = Stream(seed, change=OLD).add(OLD, Traffic())
    for number in range(times):
        stream.add(2, Traffic()).put(1, -1 - number // 5, -1, profile(SMALL_TAG), True)
    return stream.add(2000, Traffic())
