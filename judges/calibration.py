"""How well a judge agrees with people, and the pass rate that people would have given."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judges.rates import Rate, wilson

DRAWS = 10_000
JEFFREYS = 0.5


@dataclass(frozen=True, slots=True)
class Confusion:
    both_pass: int = 0
    both_fail: int = 0
    missed: int = 0
    """People failed it, and the judge passed it."""
    false_alarms: int = 0
    """People passed it, and the judge failed it."""

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> "Confusion":
        """From (people passed it, the judge passed it)."""
        seen = Counter(pairs)
        return cls(seen[True, True], seen[False, False], seen[False, True], seen[True, False])

    @property
    def labels(self) -> int:
        return self.both_pass + self.both_fail + self.missed + self.false_alarms

    @property
    def agreement(self) -> Rate | None:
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
    """A turn that both sides decided. Its weight is the inverse of its chance of that."""

    people_passed: bool
    judge_passed: bool
    weight: float = 1.0


def corrected_rate(judge_rate: float, effective_n: float, labelled: Sequence[Labelled]) -> Rate:
    """People's pass rate among the judge's passes and among its failures, mixed by the judge's own rate.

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


def _stratum(labelled: Sequence[Labelled], judge_passed: bool) -> tuple[float, float]:
    """People's pass rate, and Kish's effective n. With no label the judge is believed, on no evidence."""
    own = [item for item in labelled if item.judge_passed == judge_passed]
    if not own:
        return float(judge_passed), 0
    total = sum(item.weight for item in own)
    passed = sum(item.weight for item in own if item.people_passed)
    return min(1.0, passed / total), total**2 / sum(item.weight**2 for item in own)


def _share(hits: int, misses: int) -> Rate | None:
    return wilson(hits / (hits + misses), hits + misses) if hits + misses else None


def _kappa(both_pass: Any, both_fail: Any, missed: Any, false_alarms: Any) -> Any:
    spread = (both_pass + missed) * (missed + both_fail) + (both_pass + false_alarms) * (false_alarms + both_fail)
    return 2 * (both_pass * both_fail - missed * false_alarms) / spread


def _around(value: float, draws: Any) -> Rate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Rate(float(value), float(min(low, value)), float(max(high, value)))
