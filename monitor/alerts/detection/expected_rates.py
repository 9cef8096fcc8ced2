"""What a turn is held to: the usual rate for turns like it, plus a margin."""

from dataclasses import dataclass
from math import log, sqrt
from typing import NamedTuple

from monitor.alerts.detection.baseline import Baseline
from monitor.alerts.detection.cusum import CERTAIN, hazard_of
from monitor.alerts.detection.observations import OVERALL, dimension_of, segments_of, stratum_of

KNOWN_TOOL = 30
"""A tool is watched once this many of its calls are in the baseline: some tools only appear when things go wrong."""
LEAST_RELATIVE_MARGIN = 0.17
"""A stratum that often fails is noisy, and would otherwise raise false alarms whenever its share grows."""
HIGH_AMOUNT = log(1.5)
"""A latency or cost counts as a failure at half as much again as is typical."""


@dataclass(frozen=True, slots=True)
class Policy:
    false_alarms_per_month: float
    """This measure's share of the budget."""
    min_change: float
    """The smallest rise in the failure rate that matters."""
    limit: float | None = None
    """A fixed failure rate to hold all traffic to, in place of a baseline."""
    of_amounts: bool = False


class Level(NamedTuple):
    usual: float
    tested: float
    hazard: float
    watched: tuple[str, ...]
    own: dict[str, tuple[float, float]]
    """(usual, tested) for each segment. Some have always done worse than their strata."""


def level_of(profile: str, baseline: Baseline, policy: Policy) -> Level:
    if policy.limit is not None:
        return Level(policy.limit, policy.limit, hazard_of(policy.limit), (OVERALL,), {})
    usual, n = baseline.rate_in(stratum_of(profile))
    margin = max(
        policy.min_change / 2,
        LEAST_RELATIVE_MARGIN * min(usual, 1 - usual),
        2 * _error(usual, baseline.n),
        _error(usual, n),
    )
    tested, watched, own = min(CERTAIN, usual + margin), [], {}
    for segment in segments_of(profile):
        calls, failures, predicted = baseline.segments.get(segment, (0, 0, 0))
        is_tool = dimension_of(segment) == "tool"
        if is_tool and calls < KNOWN_TOOL:
            continue
        watched.append(segment)
        if (is_tool or failures - predicted > sqrt(predicted) + 1) and (rate := failures / calls) > usual:
            own[segment] = (rate, min(CERTAIN, rate + max(margin, 1.5 * _error(rate, calls))))
        elif segment:
            # Over all traffic the strata's errors mostly cancel. A segment may be a single stratum.
            own[segment] = (usual, min(CERTAIN, usual + max(margin, 2.25 * _error(usual, n))))
    return Level(usual, tested, hazard_of(tested), tuple(watched), own)


def overall_tested(baseline: Baseline, policy: Policy) -> float:
    if policy.limit is not None:
        return policy.limit
    return min(CERTAIN, baseline.rate + max(policy.min_change / 2, 2 * _error(baseline.rate, baseline.n)))


def _error(rate: float, n: float) -> float:
    return sqrt(max(0.0, rate * (1 - rate)) / max(n, 1))
