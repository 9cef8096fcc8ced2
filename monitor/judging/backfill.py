"""Puts stored turns to a judge that has not seen them, such as a new one or a new version."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from judges import Turn
from monitor import queues
from monitor.clock import DAY
from monitor.context import Monitor
from monitor.judging.panel import panel_of
from monitor.judging.sessions import as_read_by, is_last
from monitor.sampling import budget
from monitor.sampling.draw import draw_of
from monitor.sampling.offer import may_rise, offer
from monitor.sampling.plan import Kind, Plan, fit
from monitor.sampling.sample import PROBE, flagged_among
from monitor.store import Connection, listing, sampling, turns, verdicts
from monitor.store.listing import TurnFilter
from monitor.store.sampling import Chance
from monitor.store.spending import Spend
from monitor.store.turns import Head
from monitor.store.verdicts import StoredVerdict

PAGE = 500
BASELINE_VERDICTS = 500
BASELINE_PERIOD = 7 * DAY


@dataclass(slots=True)
class Survey:
    turns: int = 0
    """In the period, and still with their text."""
    verdicts: Counter[int] = field(default_factory=Counter)
    """To be given, by series. A higher rate adds turns for every model judge, since they share one sample."""
    spend: Spend = field(default_factory=Spend)
    held_back: int = 0
    """Turns that keep a probability under the rate that was asked for."""


class Backfill:
    """Every turn of the period is offered with its stored probability, so the judge's rates are weighted as usual."""

    def __init__(self, monitor: Monitor, name: str, wanted: TurnFilter, rate: float | None = None) -> None:
        self._monitor, self._wanted, self._rate = monitor, wanted, rate
        self._panel = panel_of(monitor)
        self.series = self._panel.series_named(name)
        self.is_check = self.series in self._panel.checks
        self._plan = Plan(1, 1, 0) if self.is_check else self._plan_for_unsampled()

    def survey(self) -> Survey:
        """What `start` would do, and what that would cost."""
        survey = Survey()
        for heads in self._pages():
            survey.turns += len(heads)
            with self._monitor.store.read() as db:
                if self.is_check:
                    survey.verdicts[self.series] += len(self._unchecked(db, heads))
                    continue
                chances = self._chances(db, heads)
                survey.held_back += sum(chance.unflagged < (self._rate or 0) for chance in chances.values())
                for series, asked in self._unjudged(db, heads, chances).items():
                    seat = self._panel.asked[series]
                    survey.verdicts[series] += len(asked)
                    survey.spend += budget.cost_per_turn(db, seat, asked, self._monitor.now()) * len(asked)
        return survey

    def start(self, on_page: Callable[[int], object] = lambda _: None) -> None:
        """Run a code check, or queue a model judge's calls. Turns that it failed to judge before are tried again."""
        for heads in self._pages():
            if self.is_check:
                self._check(heads)
            else:
                with self._monitor.store.write() as db:
                    current = turns.heads(db, heads)
                    verdicts.remove(db, [v for v in self._own(db, current).values() if v.status == "error"])
                    offer(self._monitor, db, self._panel, current, self._chances(db, current))
            on_page(len(heads))

    def _pages(self) -> Iterator[dict[int, Head]]:
        after = None
        while True:
            with self._monitor.store.read() as db:
                page = listing.page(db, self._wanted, after=after, limit=PAGE)
            if not page:
                return
            yield {head.pk: head for head in page if not head.expired}
            after = (page[-1].time, page[-1].pk)

    def _own(self, db: Connection, heads: Mapping[int, Head]) -> dict[int, StoredVerdict]:
        return {v.turn: v for given in verdicts.of_turns(db, heads).values() for v in given if v.series == self.series}

    def _unchecked(self, db: Connection, heads: Mapping[int, Head]) -> list[turns.StoredTurn]:
        done = {pk for pk, verdict in self._own(db, heads).items() if verdict.status != "error"}
        seat = self._panel.checks[self.series]
        return [stored for stored in turns.load(db, heads.keys() - done).values() if seat.wants(stored.turn)]

    def _check(self, heads: Mapping[int, Head]) -> None:
        with self._monitor.store.read() as db:
            unchecked = self._unchecked(db, heads)
        seat = self._panel.checks[self.series]
        checked = {stored.head: self._panel.run_check(seat, stored.turn) for stored in unchecked}
        with self._monitor.store.write() as db:
            now, current = self._monitor.now(), turns.heads(db, heads)
            same = [head for head in checked if head.pk in current and current[head.pk].revision == head.revision]
            given = [StoredVerdict(head.pk, self.series, checked[head].status, checked[head].reason) for head in same]
            verdicts.remove(db, given)
            verdicts.save(db, given)
            queues.recount(db, same, now)
            queues.redetect(db, [(head, self.series) for head in same], now)
            self._panel.send_out(db, same, now, [self.series])

    def _plan_for_unsampled(self) -> Plan:
        """For turns from before any model was configured: the rate asked for, else what one day's budget allows."""
        settings, now = self._monitor.config.sampling, self._monitor.now()
        if rate := self._rate or settings.rate:
            return Plan(rate, settings.flagged_rate, 0)
        traffic: Counter[Kind] = Counter()
        probe: list[Turn] = []
        for heads in self._pages():
            unsampled = [pk for pk, head in heads.items() if head.probability is None]
            with self._monitor.store.read() as db:
                flagged = flagged_among(db, self._panel, unsampled)
                probe += [stored.turn for stored in turns.load(db, unsampled[: PROBE - len(probe)]).values()]
            traffic.update(Kind(pk in flagged) for pk in unsampled)
        with self._monitor.store.read() as db:
            cost = budget.share_of(budget.cost_per_turn(db, self._panel.asked[self.series], probe, now), settings)
            allowance = 1 - budget.load_planner(db, live=True).kept(now)
        return fit(settings, traffic, allowance / cost if cost else float("inf"))

    def _chances(self, db: Connection, heads: Mapping[int, Head]) -> dict[int, Chance]:
        chances = sampling.chances(db, heads)
        unsampled = heads.keys() - chances.keys()
        flagged = flagged_among(db, self._panel, unsampled)
        for pk in unsampled:
            chances[pk] = Chance(self._plan.probability(Kind(pk in flagged)), self._plan.rate, frozenset())
        for pk, chance in chances.items():
            rate = (self._rate or 0) if may_rise(chance, self._panel) else 0
            offered_to = chance.offered_to | {self.series}
            chances[pk] = Chance(max(chance.probability, rate), max(chance.unflagged, rate), offered_to)
        return chances

    def _unjudged(
        self, db: Connection, heads: Mapping[int, Head], chances: Mapping[int, Chance]
    ) -> dict[int, list[Turn]]:
        drawn = [pk for pk, chance in chances.items() if draw_of(heads[pk].id) < chance.probability]
        given, loaded = verdicts.of_turns(db, drawn), turns.load(db, drawn)
        asked: dict[int, list[Turn]] = {}
        for pk in drawn:
            done = {v.series for v in given[pk] if v.series != self.series or v.status not in ("error", "pending")}
            for series in (chances[pk].offered_to & self._panel.asked.keys()) - done:
                seat = self._panel.asked[series]
                if (not seat.per_session or is_last(db, heads[pk])) and seat.wants(
                    turn := as_read_by(db, seat, loaded[pk])
                ):
                    asked.setdefault(series, []).append(turn)
        return asked


def baseline_period(monitor: Monitor, name: str, wanted: TurnFilter) -> TurnFilter:
    """From where the judge's earlier versions gave their last 500 verdicts; for a new judge, the last week."""
    panel = panel_of(monitor)
    current = panel.series_named(name)
    with monitor.store.read() as db:
        earlier = [s.pk for s in verdicts.all_series(db).values() if s.judge == name and s.pk != current]
        times = sampling.latest_judged(db, earlier, BASELINE_VERDICTS)
    return replace(wanted, since=times[-1] if times else monitor.now() - BASELINE_PERIOD)
