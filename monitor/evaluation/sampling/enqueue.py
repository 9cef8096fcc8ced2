"""Stores turns' chances, and queues the drawn ones for the judges that they were offered to."""

from collections.abc import Mapping

from monitor.core.clock import DAY, MINUTE, SECOND
from monitor.evaluation.registry import JudgeRegistry
from monitor.evaluation.sampling.plan import draw_of
from monitor.evaluation.sampling.planner import is_live
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues, sampling, turns, verdicts, work
from monitor.store.queues import QUIET_SESSIONS
from monitor.store.sampling import InclusionProbability
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

# Calls are due at once, so the judges' queue uses `due` as a rank. Live turns rank by their time in
# seconds, which is under this.
LATE_RANK = 10**12


def rank(head: TurnSummary, probability: float, now: int) -> int:
    return max(0, head.time // SECOND) if is_live(head.time, now) else LATE_RANK + _shuffled(head, probability)


def tomorrow(head: TurnSummary, now: int) -> int:
    return now - now % DAY + DAY + _shuffled(head, head.probability or 1)


def _shuffled(head: TurnSummary, probability: float) -> int:
    """In this order, the turns judged so far are at any moment a fair sample of those drawn."""
    return min(SECOND - 1, int(SECOND * draw_of(head.id) / probability))


def may_raise_probability(chance: InclusionProbability, registry: JudgeRegistry) -> bool:
    """A judge that is gone cannot see the turns that a higher probability would add, so its weights would go wrong."""
    return chance.offered_to <= registry.model_judges.keys()


def enqueue_drawn(
    monitor: Monitor,
    db: Connection,
    registry: JudgeRegistry,
    heads: Mapping[int, TurnSummary],
    chances: Mapping[int, InclusionProbability],
) -> None:
    now = monitor.now()
    sampling.save_inclusion_probabilities(db, chances)
    drawn = [pk for pk, chance in chances.items() if draw_of(heads[pk].id) < chance.probability]
    given = verdicts.of_turns(db, drawn)
    per_turn = {series for series, configured in registry.model_judges.items() if not configured.per_session}
    new = [(pk, s) for pk in drawn for s in per_turn & chances[pk].offered_to - {v.series for v in given[pk]}]
    loaded = turns.load(db, {pk for pk, series in new if registry.model_judges[series].when})
    new = [
        (pk, series) for pk, series in new if pk not in loaded or registry.model_judges[series].wants(loaded[pk].turn)
    ]
    verdicts.save(db, [StoredVerdict(pk, series, "pending") for pk, series in new])
    ranks = {pk: rank(heads[pk], chances[pk].probability, now) for pk in drawn}
    work.postpone(db, queues.JUDGE, {(pk, series): ranks[pk] for pk, series in new})

    if per_turn != registry.model_judges.keys():
        due: dict[work.WorkKey, int] = {}
        for head in sorted((heads[pk] for pk in chances), key=turns.in_order):
            due[session_key(head)] = quiet_at(monitor, head)
        work.postpone(db, QUIET_SESSIONS, due)
    queues.recount(db, [heads[pk] for pk in drawn], now)
    # The detector reads the turns that are drawn without their flags.
    widened = [pk for pk in drawn if chances[pk].unflagged != heads[pk].unflagged_probability]
    queues.redetect(
        db, [(heads[pk], v.series) for pk in widened for v in given[pk] if v.series in registry.model_judges], now
    )


def session_key(head: TurnSummary) -> work.WorkKey:
    return (head.stream, head.session_id) if head.session_id else (head.stream, None, head.pk)


def quiet_at(monitor: Monitor, head: TurnSummary) -> int:
    """When this turn's session is quiet, if no other turn follows."""
    return head.time + (int(monitor.config.sampling.session_quiet_minutes * MINUTE) if head.session_id else 0)
