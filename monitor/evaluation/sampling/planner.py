"""Plans rates ahead from the traffic so far. Amounts of money are shares of one day's budget."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.config.judges import SamplingConfig
from monitor.core.clock import DAY, HOUR, MINUTE, hour_of
from monitor.evaluation.sampling.plan import SamplingPlan, Stratum, fit

PERIOD = 5 * MINUTE
LIVE_FOR = 2 * HOUR
"""An older turn is an import or a backfill, and yields to live ones."""
MOST_KEPT_FOR_LIVE = 0.8
# A first burst says little about the day, so no forecast exceeds this many times the turns seen.
FARTHEST_GUESS = 4
# When the budget runs out early, rates stay at this share of an even pace and the drawn turns wait.
# A rate near zero would give a few turns such weight that the day's figures meant nothing.
SLOWEST_PACE = 0.5


def is_live(time: int, now: int) -> bool:
    return time >= now - LIVE_FOR


def day_left(now: int) -> float:
    return 1 - now % DAY / DAY


@dataclass(slots=True)
class Planner:
    """Plans for live turns, or for late ones. It sees kinds of turn and never a draw, so weights stay valid."""

    seen: dict[int, list[tuple[bool, int, int]]] = field(default_factory=dict)
    """By hour of arrival, the count of each kind."""
    plan: SamplingPlan | None = None
    planned_at: int = 0
    good_for: float = 0
    """How many more turns may pass before the plan is made again."""
    made_for: str = ""
    """The version of the settings and judges."""
    turn_cost: float = 0
    """Of judging one drawn turn."""
    daily_need: float = 0
    """What the last day's traffic costs under this plan."""

    def see(self, kinds: Mapping[Stratum, int], now: int) -> None:
        """Count arrivals. A late flag is one more flagged turn and one less unflagged."""
        counts = self._since(hour_of(now))
        for kind, count in kinds.items():
            counts[Stratum(kind.flagged, _rounded(kind.thinnest))] += count
        self.seen = {hour: seen for hour, seen in self.seen.items() if now - DAY < hour < hour_of(now)}
        self.seen[hour_of(now)] = [(*kind, count) for kind, count in counts.items()]
        self.good_for -= sum(count for count in kinds.values() if count > 0)

    def is_stale(self, now: int) -> bool:
        return self.plan is None or self.good_for < 0 or now // PERIOD != self.planned_at // PERIOD

    def plan_live(self, settings: SamplingConfig, now: int, *, waiting: float, used: float) -> None:
        """Spread what is left of today's budget over the turns that wait and those still to come."""
        seen = self._since(now - DAY).total()
        lately = self._since(hour_of(now) - HOUR).total() / (1 + now % HOUR / HOUR)
        per_hour = max(lately, seen / max(1, (now - min(self.seen, default=now)) / HOUR))
        # Looking at least an hour ahead keeps the rate from leaping just before midnight.
        to_come = min(per_hour * max(1, 24 * day_left(now)), FARTHEST_GUESS * seen)
        self._fit(settings, now, waiting + to_come, max(1 - used, SLOWEST_PACE * max(1 / 24, day_left(now))))

    def plan_late(self, settings: SamplingConfig, now: int, *, waiting: float, live: "Planner") -> None:
        """Fit a day's imports, those seen and those that wait, into what live turns leave of one day's budget."""
        self._fit(settings, now, waiting + self._since(now - DAY).total(), 1 - live.kept(now))

    def kept(self, now: int) -> float:
        """The share of a day's budget that is kept for these turns."""
        return min(MOST_KEPT_FOR_LIVE, self.daily_need) if self.planned_at > now - DAY else 0

    def _fit(self, settings: SamplingConfig, now: int, expected: float, allowance: float) -> None:
        seen = +self._since(now - DAY)
        traffic = {kind: expected * count / seen.total() for kind, count in seen.items()}
        self.plan = fit(settings, traffic, allowance / self.turn_cost if self.turn_cost else float("inf"))
        self.planned_at, self.good_for = now, max(50, expected / 20)
        self.daily_need = self.plan.drawn(seen) * self.turn_cost

    def _since(self, time: int) -> Counter[Stratum]:
        counts: Counter[Stratum] = Counter()
        for hour, seen in self.seen.items():
            if hour >= time:
                counts.update({Stratum(flagged, thinnest): count for flagged, thinnest, count in seen})
        return counts


def _rounded(size: int) -> int:
    """Down to its two leading bits, so that there are few kinds to count."""
    dropped = max(0, size.bit_length() - 2)
    return size >> dropped << dropped
