"""Tests the recent blocks against the history before them. It finds what the CUSUM is too slow to see.

The CUSUM leaves a margin for its baseline's error, and a drop within that margin soon becomes part of the baseline.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from monitor.alerts.detection.baseline import SMALLEST_REFERENCE, Baseline
from monitor.alerts.detection.counts import StratifiedCounts, sum_counts
from monitor.alerts.detection.observations import OVERALL, segments_of
from monitor.alerts.detection.thresholds import SCAN_SEGMENT_SURCHARGE, Thresholds
from monitor.alerts.detection.two_sample import confounder_pairs, evidence_in, evidence_of_rise, is_new, stratum_pairs


class CandidateChange(NamedTuple):
    """A suspected rise in a segment's failure rate, which must still be confirmed on the observations themselves."""

    segment: str
    since: int
    evidence_needed: float
    """Infinite if only a new value can confirm it."""


def scan_recent_blocks(baseline: Baseline, thresholds: Thresholds, min_change: float) -> CandidateChange | None:
    """Return the strongest change that passes its threshold: in a new value, or from the start of some block."""
    if not baseline.blocks[-1].counts.failures:
        return None
    total = baseline.total()
    found = [*_new_values(baseline, total, thresholds, min_change), *_onsets(baseline, total, thresholds, min_change)]
    surplus, candidate = max(found, default=(-inf, None))
    return candidate if surplus >= 0 else None


def _new_values(
    baseline: Baseline, total: StratifiedCounts, thresholds: Thresholds, min_change: float
) -> Iterator[tuple[float, CandidateChange]]:
    for segment, value in baseline.new_values.items():
        weight_since = sum(block.counts.n for block in baseline.blocks if block.since >= value.since)
        is_active = segment in baseline.blocks[-1].counts.segments
        if is_active and is_new(value.weight_before, value.counts.n, max(value.counts.n, weight_since)):
            rest = sum_counts([total])
            rest.add(value.counts, -1)
            evidence = evidence_of_rise(rest, value.counts, min_change, segment)
            yield evidence - thresholds.new_value, CandidateChange(OVERALL, value.since, inf)


def _onsets(
    baseline: Baseline, total: StratifiedCounts, thresholds: Thresholds, min_change: float
) -> Iterator[tuple[float, CandidateChange]]:
    # Evidence can only have grown where the last block did worse than its strata predict.
    last = baseline.blocks[-1].counts
    worse = {segment for segment, (_, failures, predicted) in last.segments.items() if failures > predicted}
    reference, sample = sum_counts([total]), StratifiedCounts()
    needed_in_segment = thresholds.scan + SCAN_SEGMENT_SURCHARGE
    for block in reversed(baseline.blocks):
        reference.add(block.counts, -1)
        sample.add(block.counts)
        if reference.n < SMALLEST_REFERENCE:
            return
        groups = defaultdict(list)
        for stratum, pair in stratum_pairs(reference, sample).items():
            for segment in segments_of(stratum):
                if not segment or segment in worse:
                    groups[segment].append(pair)
        for segment, pairs in groups.items():
            needed = needed_in_segment if segment else thresholds.scan
            if (evidence := evidence_in(pairs, min_change)) < needed:
                continue
            if not segment:
                evidence = evidence_of_rise(reference, sample, min_change)
            elif any(confounder_pairs(reference, sample)):
                continue  # Blocks do not count metadata within a tag, so this is left to the CUSUM.
            yield evidence - needed, CandidateChange(segment, block.since, needed)
