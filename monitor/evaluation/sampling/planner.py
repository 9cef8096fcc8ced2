"""Plans rates ahead from the traffic so far. Amounts of money are shares of one day's budget."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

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
    """Return whether a turn of this time is live traffic, as against an import or a backfill."""
    return time >= now - LIVE_FOR


def day_left(now: int) -> float:
    """Return the share of the UTC day that is still to come."""
    return 1 - now % DAY / DAY


@dataclass(slots=True)
class OwnRate:
    """The planning of one judge that has a rate of its own."""

    rate: float
    turn_cost: float = 0
    plan: SamplingPlan | None = None


@dataclass(slots=True)
class Planner:
    """Plans the sampling rates for live turns, or for late ones such as imports.

    It sees only how many turns of each kind arrived, never which were drawn, so the weights stay valid.
    """

    seen: dict[int, list[tuple[bool, int, int]]] = field(default_factory=dict)
    """By hour of arrival, the count of each kind."""
    plan: SamplingPlan | None = None
    planned_at: int = 0
    good_for: float = 0
    """How many more turns may pass before the plan is made again."""
    made_for: str = ""
    """The version of the settings and judges."""
    turn_cost: float = 0
    """The cost of judging one drawn turn with all the judges that share `plan`."""
    own: dict[int, OwnRate] = field(default_factory=dict)
    """By series."""
    daily_need: float = 0
    """What the last day's traffic costs under this plan."""

    def see(self, kinds: Mapping[Stratum, int], now: int) -> None:
        """Count arrivals. A late flag is one more flagged turn and one less unflagged."""
        counts = self._since(hour_of(now))
        for kind, count in kinds.items():
            counts[Stratum(kind.flagged, _rounded(kind.smallest_segment))] += count
        self.seen = {hour: seen for hour, seen in self.seen.items() if now - DAY < hour < hour_of(now)}
        self.seen[hour_of(now)] = [(*kind, count) for kind, count in counts.items()]
        self.good_for -= sum(count for count in kinds.values() if count > 0)

    def plan_for(self, series: int) -> SamplingPlan:
        """Return the plan in force for this judge."""
        plan = self.own[series].plan if series in self.own else self.plan
        assert plan, "ask only once a plan has been made"
        return plan

    def is_stale(self, now: int) -> bool:
        """Return whether the plan must be made again."""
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
        """Return the share of a day's budget that is kept for these turns."""
        return min(MOST_KEPT_FOR_LIVE, self.daily_need) if self.planned_at > now - DAY else 0

    def _fit(self, settings: SamplingConfig, now: int, expected: float, allowance: float) -> None:
        seen = +self._since(now - DAY)
        traffic = {kind: expected * count / seen.total() for kind, count in seen.items()}
        allowance -= self._fit_own_rates(settings, traffic, allowance)
        self.plan = fit(settings, traffic, allowance / self.turn_cost if self.turn_cost else inf)
        self.planned_at, self.good_for = now, max(50, expected / 20)
        self.daily_need = self.plan.drawn(seen) * self.turn_cost + self._own_cost(seen)

    def _fit_own_rates(self, settings: SamplingConfig, traffic: Mapping[Stratum, float], allowance: float) -> float:
        """Plan for the judges with their own rates, and return what that takes of the allowance.

        When not everything fits, they have half of it, or more if the other judges leave more, and shrink alike.
        """
        own_settings = {series: settings.model_copy(update={"rate": own.rate}) for series, own in self.own.items()}
        for series, own in self.own.items():
            own.plan = fit(own_settings[series], traffic, inf)
        if not (wanted := self._own_cost(traffic)):
            return 0
        granted = max(allowance / 2, allowance - fit(settings, traffic, inf).drawn(traffic) * self.turn_cost)
        if wanted > granted:
            for series, own in self.own.items():
                own.plan = fit(own_settings[series], traffic, self.plan_for(series).drawn(traffic) * granted / wanted)
        return min(granted, self._own_cost(traffic))

    def _own_cost(self, traffic: Mapping[Stratum, float]) -> float:
        return sum(self.plan_for(series).drawn(traffic) * own.turn_cost for series, own in self.own.items())

    def _since(self, time: int) -> Counter[Stratum]:
        counts: Counter[Stratum] = Counter()
        for hour, seen in self.seen.items():
            if hour >= time:
                counts.update({Stratum(flagged, smallest_segment): count for flagged, smallest_segment, count in seen})
        return counts


def _rounded(size: int) -> int:
    """Round a size down to its two leading bits, so that there are few kinds of turn to count."""
    dropped = max(0, size.bit_length() - 2)
    return size >> dropped << dropped
