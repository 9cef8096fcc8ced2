"""Works out the failure rate that a turn is tested against: the usual rate for similar turns, plus a margin."""

from dataclasses import dataclass
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

from monitor.alerts.detection.counts import StratifiedCounts
from monitor.alerts.detection.cusum import CERTAIN, hazard_of, scale_hazard
from monitor.alerts.detection.observations import OVERALL, dimension_of, segments_of, stratum_of
from monitor.alerts.detection.two_sample import CONFOUNDER_Z
from monitor.core.dimensions import DEPLOYED, is_metadata

KNOWN_TOOL = 30
"""A tool is watched once this many of its calls are in the baseline: some tools only appear when things go wrong."""
LEAST_RELATIVE_MARGIN = 0.17
"""A stratum that often fails is noisy, and would otherwise raise false alarms whenever its share grows."""
HEAVY_TRAFFIC = 50_000
"""Above this many observations a month, harmless daily variation is large enough to be detected."""
HIGH_AMOUNT = log(1.5)
"""A latency or cost counts as a failure at 1.5 times the typical one."""


@dataclass(frozen=True, slots=True)
class DetectionPolicy:
    """The settings of one measure's detector."""

    false_alarms_per_month: float
    """This measure's share of the budget, before that is shared between streams."""
    min_change: float
    """The smallest rise in the failure rate that matters."""
    limit: float | None = None
    """A fixed failure rate to test all traffic against, in place of a baseline."""
    of_amounts: bool = False
    """The values are latencies or costs."""
    starts_at_first_pass: bool = False
    """Ignore observations before the first pass. Where no report counts as a failure, they predate the reporting."""


class ExpectedRate(NamedTuple):
    """What is expected of the turns with one profile."""

    usual: float
    tested: float
    """The usual rate plus the CUSUM's margin."""
    hazard: float
    recovered: float
    """The highest rate that counts as back to normal."""
    watched: tuple[str, ...]
    by_segment: dict[str, tuple[float, float]]
    """(usual, tested) where they differ. Some segments have always done worse than their strata."""


def least_margin(policy: DetectionPolicy, per_month: float) -> float:
    """Return the rise that the CUSUM tolerates: half of the smallest that matters, and more at heavy traffic."""
    return policy.min_change * min(0.8, 0.5 + 0.1 * log(max(1, per_month / HEAVY_TRAFFIC)))


def expected_rate(profile: str, history: StratifiedCounts, policy: DetectionPolicy, margin: float) -> ExpectedRate:
    """Return the rates expected of a profile, with a margin of at least `margin`, and more if the history is short."""
    if policy.limit is not None:
        return ExpectedRate(policy.limit, policy.limit, hazard_of(policy.limit), policy.limit, (OVERALL,), {})
    usual, n = history.rate_in(stratum_of(profile))
    usual = min(CERTAIN, scale_hazard(usual, _metadata_effect(profile, history)))
    margin = max(margin, LEAST_RELATIVE_MARGIN * min(usual, 1 - usual), 2 * _error(usual, history.n), _error(usual, n))
    tested, watched, by_segment = min(CERTAIN, usual + margin), [], {}
    # Over all traffic the strata's errors mostly cancel. A segment may be a single stratum.
    in_segment = (usual, min(CERTAIN, usual + max(margin, 2.25 * _error(usual, n))))
    for segment, is_tool, is_deployed in _kinds_of_segments(profile):
        calls, failures, predicted = history.segments.get(segment, (0, 0, 0))
        if is_tool and calls < KNOWN_TOOL:
            continue
        watched.append(segment)
        was_worse = is_deployed and failures - predicted > sqrt(predicted) + 1
        if (is_tool or was_worse) and (rate := failures / calls) > usual:
            by_segment[segment] = (rate, min(CERTAIN, rate + max(margin, 1.5 * _error(rate, calls))))
        elif segment:
            by_segment[segment] = in_segment
    recovered = usual + max(policy.min_change / 3, _error(usual, history.n))
    return ExpectedRate(usual, tested, hazard_of(tested), recovered, tuple(watched), by_segment)


def overall_tested(history: StratifiedCounts, policy: DetectionPolicy, margin: float) -> float:
    """Return the average failure rate that the CUSUM tests all traffic against."""
    if policy.limit is not None:
        return policy.limit
    return min(CERTAIN, history.rate + max(margin, 2 * _error(history.rate, history.n)))


@lru_cache(maxsize=8192)
def _kinds_of_segments(profile: str) -> tuple[tuple[str, bool, bool], ...]:
    """Return each of a profile's segments, with whether it is a tool and whether it is deployed."""
    return tuple((s, dimension_of(s) == "tool", dimension_of(s) in DEPLOYED) for s in segments_of(profile))


@lru_cache(maxsize=8192)
def _metadata_of(profile: str) -> tuple[str, ...]:
    return tuple(filter(is_metadata, segments_of(profile)))


def _metadata_effect(profile: str, history: StratifiedCounts) -> float:
    """Return the hazard ratio of the profile's most unusual metadata value.

    Metadata keys overlap, so their effects are not multiplied together.
    """
    effects = [1.0]
    for segment in _metadata_of(profile):
        if segment in history.segments:
            n, failures, predicted = history.segments[segment]
            predicted *= history.failures / history.predicted
            if predicted > 0 and abs(failures - predicted) > CONFOUNDER_Z * sqrt(predicted * (1 - history.rate)) + 1:
                effects.append(hazard_of((failures + 0.5) / (n + 1)) / hazard_of(predicted / n))
    return max(effects, key=lambda effect: abs(log(effect))) if len(effects) > 1 else 1.0


def _error(rate: float, n: float) -> float:
    return sqrt(max(0.0, rate * (1 - rate)) / max(n, 1))
