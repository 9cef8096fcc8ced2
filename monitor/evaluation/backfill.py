"""Has a judge decide stored turns that it has not seen, such as after it was added or reworded."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from judges import Turn
from judges.endpoint import BATCH_APIS
from monitor.core.clock import DAY
from monitor.core.errors import InputError
from monitor.evaluation.registry import register_judges
from monitor.evaluation.sampling import budget
from monitor.evaluation.sampling.enqueue import enqueue_drawn, may_raise_probability, shuffled_rank
from monitor.evaluation.sampling.plan import SamplingPlan, Stratum, draw_of, fit
from monitor.evaluation.sampling.planner import is_live
from monitor.evaluation.sampling.sample import PROBE, flagged_among
from monitor.evaluation.score_export import enqueue_scores
from monitor.evaluation.session_judges import as_read_by, is_last
from monitor.runtime.context import Monitor
from monitor.store import Connection, judge_batches, queues, sampling, turn_lists, turns, verdicts
from monitor.store.sampling import InclusionProbability, Probabilities
from monitor.store.spending import Spend
from monitor.store.turn_lists import TurnFilter
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

PAGE = 500
BASELINE_VERDICTS = 500
BASELINE_PERIOD = 7 * DAY


@dataclass(slots=True)
class BackfillEstimate:
    """What a backfill would judge, and at what cost."""

    turns: int = 0
    """In the period, and still with their text."""
    verdicts: Counter[int] = field(default_factory=Counter)
    """To be given, by series. A higher rate adds turns for every model judge that shares the sample."""
    spend: Spend = field(default_factory=Spend)
    held_back: int = 0
    """Turns that keep a probability under the rate that was asked for."""


class Backfill:
    """Has one judge decide a past period.

    Every turn of the period is offered with its stored probability, so the judge's rates are weighted as usual.
    `rate` raises those probabilities, and `batch` sends the calls through the provider's batch API.
    """

    def __init__(
        self, monitor: Monitor, name: str, wanted: TurnFilter, rate: float | None = None, *, batch: bool = False
    ) -> None:
        self._monitor, self._wanted, self._rate = monitor, wanted, rate
        self._registry = register_judges(monitor)
        self.series = self._registry.series_named(name)
        self.is_check = self.series in self._registry.checks
        models = {series: judge.judge_and_model[1] for series, judge in self._registry.model_judges.items()}
        self._batched = {series for series, model in models.items() if batch and model.provider in BATCH_APIS}
        if batch and self.series not in self._batched:
            raise InputError(f"--batch is for model judges on 'openai:' or 'anthropic:', and '{name}' is not one")
        self._plan = SamplingPlan(1, 1, 0) if self.is_check else self._plan_for_unsampled()

    def survey(self) -> BackfillEstimate:
        """Return what `start` would do, and what that would cost."""
        survey = BackfillEstimate()
        for heads in self._pages():
            survey.turns += len(heads)
            with self._monitor.store.read() as db:
                if self.is_check:
                    survey.verdicts[self.series] += len(self._unchecked(db, heads))
                    continue
                chances = self._chances(db, heads)
                survey.held_back += sum(x.of(self.series).unflagged < (self._rate or 0) for x in chances.values())
                for series, asked in self._unjudged(db, heads, chances).items():
                    configured = self._registry.model_judges[series]
                    survey.verdicts[series] += len(asked)
                    spend = budget.cost_per_turn(db, configured, list(asked.values()), self._monitor.now()) * len(asked)
                    survey.spend += budget.at_batch_price(spend) if series in self._batched else spend
        return survey

    def start(self, on_page: Callable[[int], object] = lambda _: None) -> None:
        """Run a code check, or queue a model judge's calls. Turns that it failed to judge before are tried again."""
        for heads in self._pages():
            if self.is_check:
                self._check(heads)
            else:
                with self._monitor.store.write() as db:
                    current = turns.summaries(db, heads)
                    verdicts.remove(db, [v for v in self._own(db, current).values() if v.may_be_retried])
                    chances = self._chances(db, current)
                    if self._batched:
                        self._set_aside(db, current, chances)
                    enqueue_drawn(self._monitor, db, self._registry, current, chances)
            on_page(len(heads))

    def _set_aside(
        self, db: Connection, heads: Mapping[int, TurnSummary], chances: Mapping[int, InclusionProbability]
    ) -> None:
        """Mark the calls to be made through the provider's batch API.

        A live turn that is already queued keeps its direct call, since alerts wait for it.
        """
        now = self._monitor.now()
        live = verdicts.of_turns(db, [pk for pk, head in heads.items() if is_live(head.time, now)])
        queued = {(verdict.turn, verdict.series) for given in live.values() for verdict in given}
        ranks = {
            (pk, series): shuffled_rank(heads[pk], chances[pk].of(series).probability)
            for series, asked in self._unjudged(db, heads, chances).items()
            for pk in asked
            if series in self._batched and (pk, series) not in queued
        }
        judge_batches.add_turns(db, ranks)

    def _pages(self) -> Iterator[dict[int, TurnSummary]]:
        after = None
        while True:
            with self._monitor.store.read() as db:
                page = turn_lists.page(db, self._wanted, after=after, limit=PAGE)
            if not page:
                return
            yield {head.pk: head for head in page if not head.expired}
            after = (page[-1].time, page[-1].pk)

    def _own(self, db: Connection, heads: Mapping[int, TurnSummary]) -> dict[int, StoredVerdict]:
        return {v.turn: v for given in verdicts.of_turns(db, heads).values() for v in given if v.series == self.series}

    def _unchecked(self, db: Connection, heads: Mapping[int, TurnSummary]) -> list[turns.StoredTurn]:
        done = {pk for pk, verdict in self._own(db, heads).items() if verdict.status != "error"}
        configured = self._registry.checks[self.series]
        return [stored for stored in turns.load(db, heads.keys() - done).values() if configured.wants(stored.turn)]

    def _check(self, heads: Mapping[int, TurnSummary]) -> None:
        with self._monitor.store.read() as db:
            unchecked = self._unchecked(db, heads)
        configured = self._registry.checks[self.series]
        checked = {stored.head: self._registry.run_check(configured, stored.turn) for stored in unchecked}
        with self._monitor.store.write() as db:
            now, current = self._monitor.now(), turns.summaries(db, heads)
            same = [head for head in checked if head.pk in current and current[head.pk].revision == head.revision]
            given = [StoredVerdict.of(head.pk, self.series, checked[head]) for head in same]
            verdicts.remove(db, given)
            verdicts.save(db, given)
            queues.recount(db, same, now)
            queues.redetect(db, [(head, self.series) for head in same], now)
            enqueue_scores(self._monitor, db, same, {self.series: self._registry.checks[self.series]})

    def _plan_for_unsampled(self) -> SamplingPlan:
        """Return the sampling plan for turns that were stored before any model was configured.

        It uses the rate that was asked for, or else the highest that one day's budget allows.
        """
        settings, now = self._monitor.config.sampling, self._monitor.now()
        if rate := self._rate or settings.rate:
            return SamplingPlan(rate, settings.flagged_rate, 0)
        traffic: Counter[Stratum] = Counter()
        probe: list[Turn] = []
        for heads in self._pages():
            unsampled = [pk for pk, head in heads.items() if head.probability is None]
            with self._monitor.store.read() as db:
                flagged = flagged_among(db, self._registry, unsampled)
                probe += [stored.turn for stored in turns.load(db, unsampled[: PROBE - len(probe)]).values()]
            traffic.update(Stratum(pk in flagged) for pk in unsampled)
        with self._monitor.store.read() as db:
            cost = budget.share_of(
                budget.cost_per_turn(db, self._registry.model_judges[self.series], probe, now), settings
            )
            allowance = 1 - budget.load_planner(db, live=True).kept(now)
        return fit(settings, traffic, allowance / cost if cost else float("inf"))

    def _chances(self, db: Connection, heads: Mapping[int, TurnSummary]) -> dict[int, InclusionProbability]:
        chances = sampling.inclusion_probabilities(db, heads)
        unsampled = heads.keys() - chances.keys()
        own_rate = self._registry.model_judges[self.series].rate
        flagged = flagged_among(db, self._registry, heads if own_rate else unsampled)
        for pk in unsampled:
            chances[pk] = InclusionProbability(*self._plan.probabilities(Stratum(pk in flagged)), frozenset())
        for pk, chance in chances.items():
            rate, is_offered = self._rate or 0, self.series in chance.offered_to
            if own_rate or self.series in chance.own:
                plan = SamplingPlan(own_rate or rate, self._monitor.config.sampling.flagged_rate, 0)
                own = chance.of(self.series) if is_offered else plan.probabilities(Stratum(pk in flagged))
                raised = Probabilities(max(own.probability, rate), max(own.unflagged, rate))
                chance = replace(chance, own={**chance.own, self.series: raised})
            elif may_raise_probability(chance, self._registry):
                chance = replace(
                    chance, probability=max(chance.probability, rate), unflagged=max(chance.unflagged, rate)
                )
            chances[pk] = replace(chance, offered_to=chance.offered_to | {self.series})
        return chances

    def _unjudged(
        self, db: Connection, heads: Mapping[int, TurnSummary], chances: Mapping[int, InclusionProbability]
    ) -> dict[int, dict[int, Turn]]:
        """Return the turns to be judged, by series and pk."""
        drawn = {pk: by for pk, chance in chances.items() if (by := chance.drawn_for(draw_of(heads[pk].id)))}
        given, loaded = verdicts.of_turns(db, drawn), turns.load(db, drawn)
        asked: dict[int, dict[int, Turn]] = {}
        for pk in drawn:
            undecided = {v.series for v in given[pk] if v.may_be_retried or v.status == "pending"}
            done = {v.series for v in given[pk]} - (undecided & {self.series})
            for series in (drawn[pk] & self._registry.model_judges.keys()) - done:
                configured = self._registry.model_judges[series]
                if (not configured.per_session or is_last(db, heads[pk])) and configured.wants(
                    turn := as_read_by(db, configured, loaded[pk])
                ):
                    asked.setdefault(series, {})[pk] = turn
        return asked


def baseline_period(monitor: Monitor, name: str, wanted: TurnFilter) -> TurnFilter:
    """Return the period of the last 500 verdicts of the judge's earlier versions; for a new judge, the last week."""
    registry = register_judges(monitor)
    current = registry.series_named(name)
    with monitor.store.read() as db:
        earlier = [s.pk for s in verdicts.all_series(db).values() if s.judge == name and s.pk != current]
        times = sampling.latest_judged(db, earlier, BASELINE_VERDICTS)
    return replace(wanted, since=times[-1] if times else monitor.now() - BASELINE_PERIOD)
