"""A simulated day of traffic, sampled by the product's planner and read with its interval."""

from dataclasses import dataclass

import numpy as np

from judges.rates import Sums, Z, rate_of
from monitor.config.judges import SamplingConfig
from monitor.core.clock import DAY, HOUR
from monitor.evaluation.sampling.plan import Stratum
from monitor.evaluation.sampling.planner import Planner

SETTINGS = SamplingConfig(rate=0.1, flagged_rate=1.0)
SESSION = 5
FLAGGED, UNFLAGGED = Stratum(True), Stratum(False)


@dataclass(frozen=True)
class Day:
    late_share: float = 0
    """Of the flags, those that come an hour after the turn was first sampled."""
    correlation: float = 0
    budget: float | None = None
    """As a share of what the settings would spend. Failures then double at noon, so wrong weights would show."""
    failures: float = 0.08
    flags_on_failures: float = 0.5
    flags_on_passes: float = 0.05

    def run(self, size, random):
        """The reported rate, the true one, and the calls made as a share of the budget."""
        hour = np.arange(size) // SESSION * SESSION * 24 // size
        chance = np.where(hour < 12, 2 / 3, 4 / 3) * self.failures if self.budget else np.full(size, self.failures)
        # A turn takes its session's outcome with probability √ρ, which gives two turns a correlation of ρ.
        shared = np.repeat(random.random(size // SESSION), SESSION)
        failed = np.where(random.random(size) < self.correlation**0.5, shared, random.random(size)) < chance
        flagged = random.random(size) < np.where(failed, self.flags_on_failures, self.flags_on_passes)
        late, draw = flagged & (random.random(size) < self.late_share), random.random(size)

        flag_rate = self.failures * self.flags_on_failures + (1 - self.failures) * self.flags_on_passes
        call_cost = 1 / (self.budget * size * (0.1 + 0.9 * flag_rate)) if self.budget else 0
        planner, probability = Planner(turn_cost=call_cost), np.zeros(size)
        edges = np.searchsorted(hour, np.arange(-1, 26))
        for index in range(25):
            before, new = slice(*edges[index : index + 2]), slice(*edges[index + 1 : index + 3])
            now, on_time, overdue = min(index * HOUR + HOUR // 2, DAY - 1), flagged[new] & ~late[new], late[before]
            flags = int(on_time.sum() + overdue.sum())
            planner.see({FLAGGED: flags, UNFLAGGED: len(on_time) - flags}, now)
            if planner.is_stale(now):
                planner.plan_live(SETTINGS, now, waiting=len(on_time), used=(draw < probability).sum() * call_cost)
            plan = planner.plan
            probability[new] = np.where(on_time, plan.probability(FLAGGED), plan.probability(UNFLAGGED))
            probability[before] = np.maximum(probability[before], overdue * plan.flagged_rate)

        w = (draw < probability) / probability
        wy = w * ~failed
        in_session = SESSION if self.correlation else 1
        big_w, big_y = (values.reshape(-1, in_session).sum(1) for values in (w, wy))
        sums = Sums(np.count_nonzero(w), w.sum(), wy.sum(), w @ w, big_w @ big_w, big_w @ big_y, big_y @ big_y)
        return rate_of(sums), 1 - chance.mean(), sums.n * call_cost


@dataclass(frozen=True)
class Result:
    coverage: float
    bias: float
    bias_error: float
    """The standard error of `bias`."""
    width: float
    """The interval's, over that of one built on the estimates' true spread."""
    budget_used: float


def simulate(day, size, runs, seed=1):
    random = np.random.default_rng(seed)
    outcomes = [day.run(size, random) for _ in range(runs)]
    value, low, high, truth, used = np.array([(r.value, r.low, r.high, t, u) for r, t, u in outcomes]).T
    error = value - truth
    width = (high - low).mean() / (2 * Z * error.std())
    return Result(((low <= truth) & (truth <= high)).mean(), error.mean(), error.std() / runs**0.5, width, used.mean())


DAYS = {
    "plain": Day(),
    "half of the flags late": Day(late_share=0.5),
    "sessions correlate at 0.25": Day(correlation=0.25),
    "budget for half of the day": Day(budget=0.5),
    "all three": Day(late_share=0.5, correlation=0.25, budget=0.5),
}
