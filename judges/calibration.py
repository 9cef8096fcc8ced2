"""How well a judge agrees with people, and the pass rate that people would have given."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judges.rates import Rate, Z, wilson

DRAWS = 10_000
JEFFREYS = 0.5


@dataclass(frozen=True, slots=True)
class Confusion:
    """Counts of labelled turns, by what people and the judge said."""

    both_pass: int = 0
    both_fail: int = 0
    missed: int = 0
    """People failed it, and the judge passed it."""
    false_alarms: int = 0
    """People passed it, and the judge failed it."""

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> "Confusion":
        """Count `pairs` of (people passed it, the judge passed it)."""
        seen = Counter(pairs)
        return cls(seen[True, True], seen[False, False], seen[False, True], seen[True, False])

    @property
    def labels(self) -> int:
        """The number of turns counted."""
        return self.both_pass + self.both_fail + self.missed + self.false_alarms

    @property
    def agreement(self) -> Rate | None:
        """The share of turns on which both said the same."""
        return _share(self.both_pass + self.both_fail, self.missed + self.false_alarms)

    @property
    def sensitivity(self) -> Rate | None:
        """Of people's passes, the share that the judge passed."""
        return _share(self.both_pass, self.false_alarms)

    @property
    def specificity(self) -> Rate | None:
        """Of people's failures, the share that the judge failed."""
        return _share(self.both_fail, self.missed)

    @property
    def kappa(self) -> Rate | None:
        """Cohen's kappa, which is undefined while both sides have only ever said one and the same thing."""
        if self.labels in (self.both_pass, self.both_fail):
            return None
        cells = np.array([self.both_pass, self.both_fail, self.missed, self.false_alarms])
        return _around(_kappa(*cells), _kappa(*np.random.default_rng(0).dirichlet(cells + JEFFREYS, DRAWS).T))


@dataclass(frozen=True, slots=True)
class Labelled:
    """A turn that both people and the judge decided. Its weight is 1 divided by the probability that both did."""

    people_passed: float
    """True or False, or the share of people who passed it where they differ."""
    judge_passed: bool
    weight: float = 1.0


def corrected_rate(judge_rate: float, effective_n: float, labelled: Sequence[Labelled]) -> Rate:
    """Estimate the pass rate that people would have given.

    It is their pass rate among the judge's passes and among its failures, taken from the `labelled` turns, and mixed
    by `judge_rate`, whose effective sample size is `effective_n`.

    All three shares are uncertain. The interval comes from seeded draws of each one's Jeffreys posterior, which keeps
    its coverage when failures are rare, where the normal approximation does not.
    """
    random = np.random.default_rng(0)

    def draws(share: float, n: float) -> Any:
        return random.beta(share * n + JEFFREYS, (1 - share) * n + JEFFREYS, DRAWS)

    among_passes, among_failures = _stratum(labelled, True), _stratum(labelled, False)
    value = judge_rate * among_passes[0] + (1 - judge_rate) * among_failures[0]
    mix = draws(judge_rate, effective_n)
    return _around(value, mix * draws(*among_passes) + (1 - mix) * draws(*among_failures))


def length_effect(graded: Sequence[tuple[bool, bool, int]]) -> Rate | None:
    """Return how much more often the judge passes the longer half of answers than the shorter half.

    `graded` holds (people passed it, the judge passed it, the answer's length). Answers are compared only with those
    that people graded alike, so a judge that shares people's liking for length shows none. The two differences are
    pooled with Cochran's weights, and the interval is Agresti and Caffo's. None if the lengths do not vary.
    """
    weights, differences, centres, variances = [], [], [], []
    for label in (True, False):
        own = np.array([(passed, length) for people, passed, length in graded if people == label]).reshape(-1, 2)
        if len(np.unique(own[:, 1])) < 2:
            continue
        median = np.median(own[:, 1])
        is_long = own[:, 1] > median if own[:, 1].max() > median else own[:, 1] == median
        long, short = own[is_long, 0], own[~is_long, 0]
        adjusted = [((half.sum() + 1) / (len(half) + 2), len(half) + 2) for half in (long, short)]
        weights.append(len(long) * len(short) / len(own))
        differences.append(long.mean() - short.mean())
        centres.append(adjusted[0][0] - adjusted[1][0])
        variances.append(sum(share * (1 - share) / n for share, n in adjusted))
    if not weights:
        return None
    shares = np.array(weights) / sum(weights)
    value, centre = float(shares @ differences), float(shares @ centres)
    half_width = Z * float(shares**2 @ variances) ** 0.5
    return Rate(value, max(-1.0, min(value, centre - half_width)), min(1.0, max(value, centre + half_width)))


def _stratum(labelled: Sequence[Labelled], judge_passed: bool) -> tuple[float, float]:
    """Return people's pass rate, and Kish's effective n, among the turns that the judge passed or failed.

    With no labels, the judge is assumed to be right, with an n of zero.
    """
    own = [item for item in labelled if item.judge_passed == judge_passed]
    if not own:
        return float(judge_passed), 0
    total = sum(item.weight for item in own)
    passed = sum(item.weight * item.people_passed for item in own)
    return min(1.0, passed / total), total**2 / sum(item.weight**2 for item in own)


def _share(hits: int, misses: int) -> Rate | None:
    return wilson(hits / (hits + misses), hits + misses) if hits + misses else None


def _kappa(both_pass: Any, both_fail: Any, missed: Any, false_alarms: Any) -> Any:
    spread = (both_pass + missed) * (missed + both_fail) + (both_pass + false_alarms) * (false_alarms + both_fail)
    return 2 * (both_pass * both_fail - missed * false_alarms) / spread


def _around(value: float, draws: Any) -> Rate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Rate(float(value), float(min(low, value)), float(max(high, value)))
