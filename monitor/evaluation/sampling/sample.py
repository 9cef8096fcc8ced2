"""Gives each new turn its probability, and raises it when a flag comes late."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from judges.version import version_of
from monitor.core.clock import FOREVER, HOUR, hour_of
from monitor.evaluation.registry import JudgeRegistry, register_judges
from monitor.evaluation.sampling import budget
from monitor.evaluation.sampling.enqueue import LATE_RANK, enqueue_drawn, may_raise_probability
from monitor.evaluation.sampling.plan import LARGE_SEGMENT, Stratum, floor_of
from monitor.evaluation.sampling.planner import OwnRate, Planner, is_live
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues, sampling, signals, turns, verdicts, work
from monitor.store.locks import Lock
from monitor.store.sampling import InclusionProbability, Probabilities
from monitor.store.spending import Spend
from monitor.store.turn_locks import lock_turns
from monitor.store.turns import TurnSummary

PROBE = 30
"""How many turns are read to learn what judging one costs."""


def sample(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Give the leased turns their probabilities, and queue those that are drawn for the model judges."""
    registry, now = register_judges(monitor), monitor.now()
    for configured in registry.model_judges.values():
        configured.judge_and_model[1].cost(0, 0)  # Loads the price list before the writer's lock is taken.
    with monitor.store.write_side_by_side(Lock.SAMPLING) as db:
        lock_turns(db, [lease.key[0] for lease in leases], to="annotate")
        found = turns.summaries(db, [pk for (pk,) in work.finish(db, leases)])
        heads = {pk: head for pk, head in found.items() if registry.model_judges and not head.expired}
        before, flagged = sampling.inclusion_probabilities(db, heads), flagged_among(db, registry, heads)
        sizes = _smallest_segment_sizes(monitor, db, heads.values())
        chances: dict[int, InclusionProbability] = {}
        for live in (True, False):
            kinds = {pk: Stratum(pk in flagged, sizes[pk]) for pk, h in heads.items() if is_live(h.time, now) == live}
            if kinds:
                planner = _plan(monitor, db, registry, kinds, before, live=live, share_of_batch=len(kinds) / len(heads))
                chances |= {pk: _chance(planner, kind, before.get(pk), registry) for pk, kind in kinds.items()}
        enqueue_drawn(monitor, db, registry, heads, chances)


def flagged_among(db: Connection, registry: JudgeRegistry, pks: Collection[int]) -> set[int]:
    """Return those of the turns that have a signal or a failed code check."""
    flags, given = signals.of_turns(db, pks), verdicts.of_turns(db, pks)
    return {pk for pk in pks if flags[pk] or any(v.status == "fail" and v.series in registry.checks for v in given[pk])}


def _chance(
    planner: Planner, kind: Stratum, before: InclusionProbability | None, registry: JudgeRegistry
) -> InclusionProbability:
    assert planner.plan
    if before is None:
        own = {series: planner.plan_for(series).probabilities(kind) for series in planner.own}
        return InclusionProbability(*planner.plan.probabilities(kind), frozenset(registry.model_judges), own)
    if not kind.flagged:
        return before
    own = {
        series: Probabilities(max(probability, planner.plan_for(series).flagged_rate), unflagged)
        for series, (probability, unflagged) in before.own.items()
        if series in registry.model_judges
    }
    shared = planner.plan.flagged_rate if may_raise_probability(before, registry) else 0
    return replace(before, probability=max(before.probability, shared), own={**before.own, **own})


def _plan(
    monitor: Monitor,
    db: Connection,
    registry: JudgeRegistry,
    kinds: Mapping[int, Stratum],
    before: Mapping[int, InclusionProbability],
    *,
    live: bool,
    share_of_batch: float,
) -> Planner:
    settings, now, planner = monitor.config.sampling, monitor.now(), budget.load_planner(db, live=live)
    arrivals = Counter(kind for pk, kind in kinds.items() if pk not in before)
    for pk, kind in kinds.items():
        if kind.flagged and pk in before and before[pk].probability == before[pk].unflagged:
            arrivals.update({kind: 1, Stratum(False, kind.smallest_segment): -1})
    planner.see(arrivals, now)
    version = version_of(settings, sorted((series, judge.rate) for series, judge in registry.model_judges.items()))
    if planner.is_stale(now) or planner.made_for != version:
        _learn_cost(monitor, db, registry, planner, list(kinds)[:PROBE], anew=planner.made_for != version)
        planner.made_for = version
        queued = sum(work.count_due(db, stage, FOREVER) for stage in (queues.SETTLE, queues.SAMPLE))
        waiting = max(0, share_of_batch * queued - len(kinds))  # The batch itself is queued until it commits.
        if live:
            turn_cost = planner.turn_cost + sum(own.turn_cost for own in planner.own.values())
            promised = work.count_due(db, queues.JUDGE, LATE_RANK - 1) / len(registry.model_judges) * turn_cost
            used = budget.share_of(budget.spent_today(db, now), settings) + promised
            planner.plan_live(settings, now, waiting=waiting + len(kinds), used=used)
        else:
            planner.plan_late(settings, now, waiting=waiting, live=budget.load_planner(db, live=True))
    budget.save_planner(db, planner, live=live)
    return planner


def _learn_cost(
    monitor: Monitor, db: Connection, registry: JudgeRegistry, planner: Planner, pks: Sequence[int], *, anew: bool
) -> None:
    probe = [stored.turn for stored in turns.load(db, pks).values()]
    costs = {s: budget.cost_per_turn(db, judge, probe, monitor.now()) for s, judge in registry.model_judges.items()}
    settings, trust = monitor.config.sampling, 1 if anew else len(probe) / (len(probe) + PROBE / 2)
    if anew:
        planner.own = {series: OwnRate(judge.rate) for series, judge in registry.model_judges.items() if judge.rate}
    for series, own in planner.own.items():
        own.turn_cost += trust * (budget.share_of(costs.pop(series), settings) - own.turn_cost)
    planner.turn_cost += trust * (budget.share_of(sum(costs.values(), Spend()), settings) - planner.turn_cost)


def _large_segments(_: Monitor) -> set[tuple[int, int]]:
    """Return the set of (segment, hour) pairs that are known to be large, and so need no more counting."""
    return set()


def _smallest_segment_sizes(monitor: Monitor, db: Connection, heads: Collection[TurnSummary]) -> dict[int, int]:
    """Return, for each turn, the turns an hour in its smallest segment.

    An hour that is still under way is estimated from the one before.
    """
    if not floor_of(monitor.config.sampling):
        return {head.pk: LARGE_SEGMENT for head in heads}
    thick = monitor.once(_large_segments)
    wanted: dict[int, set[int]] = defaultdict(set)
    sizes: dict[tuple[int, int], int] = {}
    for head in heads:
        hour = hour_of(head.time)
        wanted[hour].update(segment for segment in head.segments[1:] if (segment, hour) not in thick)
    for hour, segments in wanted.items():
        since = hour - HOUR * (hour + HOUR > monitor.now())
        counted = sampling.hourly_sizes(db, segments, since, hour + HOUR, LARGE_SEGMENT)
        sizes |= {(s, hour): max(1, counted.get((s, hour), 0), counted.get((s, hour - HOUR), 0)) for s in segments}
    thick.update(place for place, size in sizes.items() if size >= LARGE_SEGMENT)
    return {
        head.pk: min(
            [LARGE_SEGMENT, *(sizes.get((segment, hour_of(head.time)), LARGE_SEGMENT) for segment in head.segments[1:])]
        )
        for head in heads
    }
