"""How much evidence an alert needs, worked out from the false-alarm budget and the traffic."""

from math import log
from typing import NamedTuple

from monitor.alerts.detection.baseline import Baseline

# Fitted in tests/benchmarks/alerts.py: e^(threshold + this) expected failures pass between two false alarms.
RUN_LENGTH_OFFSET = 1.35
LOWEST_THRESHOLD = 4.0
THRESHOLD_WHILE_TRAFFIC_IS_UNKNOWN = 7.0
SEGMENT_SURCHARGE = 1.25
"""A failure counts in several segments, and each is one more chance of a false alarm."""
SCAN_SURCHARGE, SCAN_SEGMENT_SURCHARGE = 0.5, 1.5
"""The scan over onsets shares the budget with the CUSUM, and repeats its test for every tag, topic and language."""
SCAN_LOOKS_AHEAD = 10
"""A young series has had few chances of a false alarm, so the scan's budget covers at most this multiple of its age."""


class Thresholds(NamedTuple):
    """The log likelihood ratio that each kind of test must reach."""

    cusum: float
    scan: float
    new_value: float


def thresholds_for(baseline: Baseline, failure_rate: float, false_alarms_per_month: float) -> Thresholds:
    """Return the thresholds at which a healthy series with this history keeps to its budget."""
    scanned = min(baseline.per_month, SCAN_LOOKS_AHEAD * baseline.count)
    cusum = _threshold(baseline.per_month * failure_rate, false_alarms_per_month)
    return Thresholds(
        cusum if baseline.faded_count else THRESHOLD_WHILE_TRAFFIC_IS_UNKNOWN,
        _threshold(scanned * failure_rate, false_alarms_per_month) + SCAN_SURCHARGE,
        # Each new value is one test, however much traffic it gets.
        max(LOWEST_THRESHOLD, log(max(1, baseline.new_values_per_month) / false_alarms_per_month)),
    )


def _threshold(failures_per_month: float, false_alarms_per_month: float) -> float:
    """Return the evidence threshold that keeps false alarms within the budget.

    Every failure is a chance of a false alarm, and that chance falls e-fold for each unit of threshold.
    """
    return max(LOWEST_THRESHOLD, log(max(failures_per_month, 1) / false_alarms_per_month) - RUN_LENGTH_OFFSET)
