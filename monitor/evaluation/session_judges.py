"""Runs the judges that read whole sessions. A session's verdict is stored, sampled and weighted on its last turn."""

from collections.abc import Sequence

from judges import Turn
from judges.judge import whole_session
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.registry import JudgeRegistry, register_judges
from monitor.evaluation.sampling.enqueue import quiet_at, rank
from monitor.evaluation.sampling.plan import draw_of
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues, sampling, turns, verdicts, work
from monitor.store.locks import Lock
from monitor.store.queues import QUIET_SESSIONS
from monitor.store.turn_locks import lock_turns
from monitor.store.turns import StoredTurn, TurnSummary
from monitor.store.verdicts import StoredVerdict

LONGEST_SESSION = 200


def tail_of(db: Connection, stream: int, session_id: str) -> list[TurnSummary]:
    """Return a session's latest turns, oldest first."""
    pks = sampling.session_tail(db, stream, session_id, LONGEST_SESSION)
    return sorted(turns.summaries(db, pks).values(), key=turns.in_order)


def is_last(db: Connection, head: TurnSummary) -> bool:
    """Return whether this is the latest turn of its session."""
    return not head.session_id or tail_of(db, head.stream, head.session_id)[-1].pk == head.pk


def as_read_by(db: Connection, configured: ConfiguredJudge, stored: StoredTurn) -> Turn:
    """Return the turn as this judge is given it: for a session judge, with the conversation that led to it."""
    head = stored.head
    if not configured.per_session or not head.session_id:
        return stored.turn
    tail = tail_of(db, head.stream, head.session_id)
    earlier = [h.pk for h in tail if turns.in_order(h) < turns.in_order(head) and not h.expired]
    loaded = turns.load(db, earlier)
    return whole_session([*(loaded[pk].turn for pk in earlier), stored.turn])


def close_sessions(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Queue the leased sessions for the session judges, or put back those that are not quiet yet."""
    registry = register_judges(monitor)
    session_judges = [series for series, configured in registry.model_judges.items() if configured.per_session]
    with monitor.store.write_side_by_side(Lock.SAMPLING) as db:
        last_turns, judged_before = list[int](), set[int]()
        for key in work.finish(db, leases):
            stream, session_id, *alone = key
            tail = tail_of(db, stream, session_id) if session_id else list(turns.summaries(db, alone).values())
            if tail and quiet_at(monitor, tail[-1]) > monitor.now():
                work.postpone(db, QUIET_SESSIONS, {key: quiet_at(monitor, tail[-1])})
            elif tail:
                last_turns.append(tail[-1].pk)
                if session_id:
                    judged_before |= sampling.judged_in_session(db, stream, session_id, session_judges)
        lock_turns(db, {*last_turns, *judged_before}, to="annotate")
        for last in turns.summaries(db, last_turns).values():
            _close(db, registry, last, monitor.now())


def _close(db: Connection, registry: JudgeRegistry, last: TurnSummary, now: int) -> None:
    chance = sampling.inclusion_probabilities(db, [last.pk]).get(last.pk)
    if chance is None or last.expired:
        return
    offered = [
        series
        for series, configured in registry.model_judges.items()
        if configured.per_session and series in chance.offered_to
    ]
    _withdraw_earlier(db, last, offered, now)
    offered = sorted(chance.drawn_for(draw_of(last.id)).intersection(offered))
    if not offered:
        return
    if any(registry.model_judges[series].when for series in offered):
        session = as_read_by(db, registry.model_judges[offered[0]], turns.load(db, [last.pk])[last.pk])
        offered = [series for series in offered if registry.model_judges[series].wants(session)]
    judged = {verdict.series for verdict in verdicts.of_turns(db, [last.pk])[last.pk]}
    verdicts.save(db, [StoredVerdict(last.pk, series, "pending") for series in offered if series not in judged])
    # Asked again even if judged: an earlier turn may have changed, and otherwise the cache answers.
    work.postpone(db, queues.JUDGE, {(last.pk, s): rank(last, chance.of(s).probability, now) for s in offered})
    queues.recount(db, [last], now)


def _withdraw_earlier(db: Connection, last: TurnSummary, series: Sequence[int], now: int) -> None:
    """Delete the verdicts on a session's earlier turns, so that one that went on after it was judged counts once."""
    if not last.session_id:
        return
    earlier = turns.summaries(db, sampling.judged_in_session(db, last.stream, last.session_id, series) - {last.pk})
    gone = [v for given in verdicts.of_turns(db, earlier).values() for v in given if v.series in series]
    verdicts.remove(db, gone)
    queues.recount(db, list(earlier.values()), now)
    queues.redetect(db, [(earlier[verdict.turn], verdict.series) for verdict in gone], now)
