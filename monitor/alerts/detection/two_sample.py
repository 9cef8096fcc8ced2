"""The stratified two-sample test: does a sample fail more often than a reference, like for like?

Each stratum's own rate is unknown and is profiled out, so a short history gives weak evidence and never a false one.
The sample's odds of failing are the reference's times a ratio that all strata share. The evidence is the log Bayes
factor of a few ratios that matter against one that does not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf, log, sqrt
from typing import NamedTuple

from monitor.alerts.detection.counts import StratifiedCounts
from monitor.alerts.detection.cusum import RATIOS, log_mean_exp
from monitor.alerts.detection.observations import OVERALL, dimension_of
from monitor.core.dimensions import is_metadata

HARMLESS_RATIO = 1.1
HARMLESS_SHARE, ERRORS_ABOVE_HARMLESS = 1 / 3, 3.0
"""A rise must be this many standard errors above this share of the smallest change that matters."""
CONFOUNDER_Z = 3.0
"""How many standard errors a metadata value must stand out by for its key to be adjusted for."""
EXPECTED_IF_ALWAYS_THERE = 6
"""A value is new if, at its present share, it would have been seen this often before. Otherwise it is only rare."""
NO_EVIDENCE = -inf


class StratumPair(NamedTuple):
    """One stratum's weighted counts in the reference and in the sample."""

    reference_n: float
    reference_failures: float
    n: float
    failures: float
    odds_offset: float = 1
    """The odds ratio that a different mix within the stratum accounts for."""


def evidence_of_rise(
    reference: StratifiedCounts, sample: StratifiedCounts, min_change: float, segment: str = OVERALL
) -> float:
    """Return the log Bayes factor that the sample fails more, or NO_EVIDENCE if the rise is too small to matter.

    `segment` is the one that the sample was taken from. If a metadata key's values differ in their rates, the rise
    must also show within those values, so that a shift towards a weaker plan or country is no drop.
    """
    if reference.n < 1 or sample.n < 1:
        return NO_EVIDENCE
    by_key = list(confounder_pairs(reference, sample, segment))
    offset = max((_mix_offset(pairs, reference) for pairs in by_key), key=lambda ratio: abs(log(ratio)), default=1)
    by_stratum = list(stratum_pairs(reference, sample, offset).values())
    if _is_unseen_stratum(segment, reference, by_stratum):
        by_stratum = [StratumPair(reference.n, reference.failures, sample.n, sample.failures, offset)]
    return min(evidence_in(pairs, min_change) for pairs in (by_stratum, *by_key))


def is_new(weight_before: float, own_weight: float, weight_since: float) -> bool:
    """Return whether a value that was absent from the history is too common now to have been there all along."""
    return own_weight * weight_before >= EXPECTED_IF_ALWAYS_THERE * weight_since


def stratum_pairs(reference: StratifiedCounts, sample: StratifiedCounts, offset: float = 1) -> dict[str, StratumPair]:
    """Return the counts of each stratum that both sets have."""
    return {
        stratum: StratumPair(known[0], known[1], n, failures, offset)
        for stratum, (n, failures) in sample.strata.items()
        if n > 1e-6 and (known := reference.strata.get(stratum)) and known[0] > 1e-6
    }


def evidence_in(pairs: Sequence[StratumPair], min_change: float) -> float:
    """Return the log Bayes factor for these strata, or NO_EVIDENCE if the rise is too small to matter."""
    if not _rise_matters(pairs, min_change):
        return NO_EVIDENCE
    harmless, *harmful = (sum(_log_likelihood(pair, ratio) for pair in pairs) for ratio in (HARMLESS_RATIO, *RATIOS))
    return log_mean_exp(harmful) - harmless


def confounder_pairs(
    reference: StratifiedCounts, sample: StratifiedCounts, segment: str = OVERALL
) -> Iterator[list[StratumPair]]:
    """For each metadata key whose values differ in their rates, yield the counts with its values as the strata."""
    keys = defaultdict(list)
    for value, (n, _, _) in reference.segments.items():
        if n > 1e-6 and is_metadata(key := dimension_of(value)):
            keys[key].append(value)
    for values in keys.values():
        # The sample may have been counted against rates that already held part of the fault.
        before, after = (_by_value(counts, values, reference.predict(counts)) for counts in (reference, sample))
        stand_out = (_stands_out((reference, old), (sample, new)) for old, new in zip(before, after, strict=True))
        if segment in values or any(stand_out):
            whole = (reference.n, reference.failures, reference.predict(reference))
            yield [
                StratumPair(n0, failures0, n, failures, _odds(predicted / n) / _odds(predicted0 / n0))
                for old, (n, failures, predicted) in zip(before, after, strict=True)
                for n0, failures0, predicted0 in [old if old[0] > 1e-6 else whole]
                if n > 1e-6
            ]


def _is_unseen_stratum(segment: str, reference: StratifiedCounts, shared: Sequence[StratumPair]) -> bool:
    """Return whether a segment is a tag, topic or language that the reference has never seen.

    It shares no stratum with the reference, so it is compared with all other traffic instead.
    """
    is_stratum = dimension_of(segment) in ("tag", "topic", "language")
    return is_stratum and not shared and reference.segments.get(segment, [0])[0] < 1e-6


def _by_value(counts: StratifiedCounts, values: Sequence[str], predicted: float) -> list[tuple[float, float, float]]:
    """Return (n, failures, predicted) for each value, and then for the turns with none, scaled to `predicted`."""
    rows = [counts.segments.get(value, [0, 0, 0]) for value in values]
    totals = (counts.n, counts.failures, counts.predicted)
    rest = [max(0.0, total - sum(row[column] for row in rows)) for column, total in enumerate(totals)]
    return [(n, min(n, failures), own * predicted / counts.predicted) for n, failures, own in [*rows, rest]]


def _stands_out(*groups: tuple[StratifiedCounts, tuple[float, float, float]]) -> bool:
    """Return whether a value fails more or less often than the others of its period. An unseen value never does."""
    excess = variance = 0.0
    for counts, (n, failures, predicted) in groups:
        expected = min(n, predicted * counts.failures / max(groups[0][0].predict(counts), 1e-9))
        excess += failures - expected
        variance += expected * (1 - counts.rate) * max(0.0, 1 - n / counts.n)
    return groups[0][1][0] > 1e-6 and abs(excess) > CONFOUNDER_Z * sqrt(variance) + 1


def _mix_offset(pairs: Sequence[StratumPair], reference: StratifiedCounts) -> float:
    """The odds ratio that the sample's mix of a key's values alone would give."""
    expected = sum(p.n * (p.reference_failures + reference.rate) / (p.reference_n + 1) for p in pairs)
    return _odds(expected / sum(pair.n for pair in pairs)) / _odds(reference.rate)


def _odds(rate: float) -> float:
    rate = min(max(rate, 1e-6), 1 - 1e-6)
    return rate / (1 - rate)


def _rise_matters(pairs: Sequence[StratumPair], min_change: float) -> bool:
    """Whether the Mantel-Haenszel risk difference reaches `min_change`, and is clearly above a harmless one."""
    harmless = HARMLESS_SHARE * min_change
    total = rise = variance = 0.0
    for n0, failures0, n, failures, offset in pairs:
        weight, usual = n0 * n / (n0 + n), failures0 / n0
        pooled = min(max((failures0 + failures) / (n0 + n), harmless), 1 - harmless)
        total += weight
        rise += weight * (failures / n - usual * offset / (1 - usual + usual * offset))
        variance += weight * pooled * (1 - pooled)
    return total > 0 and rise >= max(min_change * total, harmless * total + ERRORS_ABOVE_HARMLESS * sqrt(variance))


def _log_likelihood(pair: StratumPair, ratio: float) -> float:
    """One stratum's log likelihood of an odds ratio, at the reference rate that fits best."""
    n0, failures0, n, failures, offset = pair
    both, ratio = failures0 + failures, ratio * offset
    if not 1e-6 < both < n0 + n - 1e-6:
        return 0.0
    # The reference's odds x solve n0 x / (1 + x) + n ratio x / (1 + ratio x) = both.
    a, b = ratio * (n0 + n - both), n0 - both + ratio * (n - both)
    odds = 2 * both / (b + sqrt(b * b + 4 * a * both))
    fit = both * log(odds) + failures * log(ratio) - n0 * log(1 + odds) - n * log(1 + ratio * odds)
    # Fitting a rate to each stratum overstates the evidence of very small ones.
    return fit * max(0.0, 1 - 1 / (n0 + n))
