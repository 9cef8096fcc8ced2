"""A simulated day of scored turns, judged by one judge at the shared rate and by two at rates of their own.

The product's planner sets the probabilities, and its arithmetic gives the means, rates and intervals.
"""

from dataclasses import dataclass

import numpy as np

from judges.rates import Sums, mean_of, rate_of
from monitor.config.judges import SamplingConfig
from monitor.core.clock import HOUR
from monitor.evaluation.sampling.planner import OwnRate, Planner
from tests.support.sampled_day import FLAGGED, SESSION, UNFLAGGED

SETTINGS = SamplingConfig(rate=0.1, flagged_rate=1.0)
RATES = (0.1, 0.03, 0.5)
"""By series. The first is the shared one."""
SCORES, PASS_AT = np.arange(1, 6), 4
SKEWED, EVEN, NEARLY_PERFECT = (0.04, 0.04, 0.07, 0.25, 0.6), (0.2,) * 5, (0.02, 0, 0, 0.03, 0.95)
FLAGS_BY_SCORE = np.array([0.6, 0.5, 0.2, 0.05, 0.03])


@dataclass(frozen=True)
class ScoredDay:
    shares: tuple = SKEWED
    correlation: float = 0
    budget: float | None = None
    """As a share of what the settings would spend."""

    def run(self, size, random):
        """For each judge, its reported mean and pass rate. None where it judged nothing."""
        shared = np.repeat(random.random(size // SESSION), SESSION)
        quantile = np.where(random.random(size) < self.correlation**0.5, shared, random.random(size))
        score = SCORES[np.searchsorted(np.cumsum(self.shares)[:-1], quantile, side="right")]
        flagged, draw = random.random(size) < FLAGS_BY_SCORE[score - 1], random.random(size)

        flag_rate = FLAGS_BY_SCORE @ self.shares
        cost = 1 / (self.budget * size * sum(r + (1 - r) * flag_rate for r in RATES)) if self.budget else 0
        planner = Planner(turn_cost=cost, own={series: OwnRate(RATES[series], cost) for series in (1, 2)})
        probability = np.zeros((len(RATES), size))
        for index, rows in enumerate(np.array_split(np.arange(size), 6 if self.budget else 1)):
            now, flags = 4 * HOUR * index + HOUR // 2, int(flagged[rows].sum())
            planner.see({FLAGGED: flags, UNFLAGGED: len(rows) - flags}, now)
            planner.plan_live(SETTINGS, now, waiting=len(rows), used=(draw < probability).sum() * cost)
            for series in range(len(RATES)):
                plan = planner.plan_for(series)
                probability[series, rows] = np.where(flagged[rows], *map(plan.probability, (FLAGGED, UNFLAGGED)))
        weights = (draw < probability) / probability
        return [(mean_of(_sums(w, score), (1, 5)), rate_of(_sums(w, score >= PASS_AT))) for w in weights]


def _sums(w, y):
    big_w, big_y = (values.reshape(-1, SESSION).sum(1) for values in (w, w * y))
    return Sums(np.count_nonzero(w), w.sum(), w @ y, w @ w, big_w @ big_w, big_w @ big_y, big_y @ big_y)


def simulate(day, size, runs, seed=1):
    """Returns (coverage, bias, the bias's standard error), by the judge's rate and `mean` or `pass rate`."""
    random = np.random.default_rng(seed)
    outcomes = [day.run(size, random) for _ in range(runs)]
    truths = {"mean": SCORES @ day.shares, "pass rate": sum(day.shares[PASS_AT - 1 :])}
    results = {}
    for series, rate in enumerate(RATES):
        for index, (figure, truth) in enumerate(truths.items()):
            given = [own[series][index] for own in outcomes if own[series][index]]
            value, low, high = np.array([(r.value, r.low, r.high) for r in given]).T
            coverage = ((low <= truth) & (truth <= high)).mean()
            results[rate, figure] = coverage, value.mean() - truth, value.std() / len(value) ** 0.5
    return results


DAYS = {
    "skewed scores": ScoredDay(),
    "even scores": ScoredDay(EVEN),
    "nearly all 5": ScoredDay(NEARLY_PERFECT),
    "sessions correlate at 0.25": ScoredDay(correlation=0.25),
    "budget for half of the day": ScoredDay(budget=0.5),
}
