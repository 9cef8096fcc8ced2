"""Stores turns' sampling probabilities, and queues the drawn ones for the judges that they were offered to."""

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
    """Return a drawn turn's place in the judges' queue: live turns by time, then the others in a fixed random order."""
    return max(0, head.time // SECOND) if is_live(head.time, now) else LATE_RANK + shuffled_rank(head, probability)


def due_tomorrow(head: TurnSummary, probability: float, now: int) -> int:
    """Return when a drawn turn that waits for the next day's budget is due."""
    return now - now % DAY + DAY + shuffled_rank(head, probability)


def shuffled_rank(head: TurnSummary, probability: float) -> int:
    """Return a drawn turn's place in a fixed random order, in which the turns judged so far are a fair sample."""
    return min(SECOND - 1, int(SECOND * draw_of(head.id) / probability))


def may_raise_probability(chance: InclusionProbability, registry: JudgeRegistry) -> bool:
    """Return whether this turn's shared sampling probability may be raised.

    It may not if one of the judges that share it was removed: that judge cannot score the extra turns, so its weighted
    rate would be biased.
    """
    return chance.offered_to - chance.own.keys() <= registry.model_judges.keys()


def enqueue_drawn(
    monitor: Monitor,
    db: Connection,
    registry: JudgeRegistry,
    heads: Mapping[int, TurnSummary],
    chances: Mapping[int, InclusionProbability],
) -> None:
    """Store the turns' probabilities, and give each judge a pending verdict and a queued call for its drawn turns."""
    now = monitor.now()
    drawn = {pk: series for pk, chance in chances.items() if (series := chance.drawn_for(draw_of(heads[pk].id)))}
    given = verdicts.of_turns(db, drawn)
    judged = [(pk, v.series) for pk in drawn for v in given[pk] if v.series in registry.model_judges]
    before = sampling.inclusion_probabilities(db, {pk for pk, _ in judged})
    sampling.save_inclusion_probabilities(db, chances)
    per_turn = {series for series, configured in registry.model_judges.items() if not configured.per_session}
    new = [(pk, s) for pk in drawn for s in per_turn & drawn[pk] - {v.series for v in given[pk]}]
    loaded = turns.load(db, {pk for pk, series in new if registry.model_judges[series].when})
    new = [
        (pk, series) for pk, series in new if pk not in loaded or registry.model_judges[series].wants(loaded[pk].turn)
    ]
    verdicts.save(db, [StoredVerdict(pk, series, "pending") for pk, series in new])
    work.postpone(db, queues.JUDGE, {(pk, s): rank(heads[pk], chances[pk].of(s).probability, now) for pk, s in new})

    if per_turn != registry.model_judges.keys():
        due: dict[work.WorkKey, int] = {}
        for head in sorted((heads[pk] for pk in chances), key=turns.in_order):
            due[session_key(head)] = quiet_at(monitor, head)
        work.postpone(db, QUIET_SESSIONS, due)
    queues.recount(db, [heads[pk] for pk in drawn], now)
    # The detector reads only the turns that would have been drawn even without a flag.
    widened = [
        (pk, s) for pk, s in judged if pk not in before or chances[pk].of(s).unflagged != before[pk].of(s).unflagged
    ]
    queues.redetect(db, [(heads[pk], series) for pk, series in widened], now)


def session_key(head: TurnSummary) -> work.WorkKey:
    """Return the key of this turn's session in the queue of quiet sessions."""
    return (head.stream, head.session_id) if head.session_id else (head.stream, None, head.pk)


def quiet_at(monitor: Monitor, head: TurnSummary) -> int:
    """Return when this turn's session is quiet, if no other turn follows."""
    return head.time + (int(monitor.config.sampling.session_quiet_minutes * MINUTE) if head.session_id else 0)
