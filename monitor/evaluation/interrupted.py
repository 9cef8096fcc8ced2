"""Queues again the turns that a judge skipped only because it was replaced or paused while they waited."""

from monitor.evaluation.registry import register_judges
from monitor.evaluation.sampling.enqueue import rank
from monitor.evaluation.session_judges import is_last
from monitor.runtime.context import Monitor
from monitor.store import queues, turns, verdicts, work
from monitor.store.verdicts import StoredVerdict


def requeue_interrupted(monitor: Monitor, name: str) -> None:
    """Queue those turns for the version of this judge that runs now. Call it outside a transaction."""
    for series, configured in register_judges(monitor).model_judges.items():
        if configured.name != name:
            continue
        # Finding them reads many rows, so it is done before taking the write lock, and checked under it.
        with monitor.store.read() as db:
            pks = verdicts.interrupted_turns(db, series)
        with monitor.store.write() as db:
            now, heads = monitor.now(), turns.summaries(db, pks)
            own = (v for given in verdicts.of_turns(db, heads).values() for v in given if v.series == series)
            again = [v for v in own if v.is_interrupted and (not configured.per_session or is_last(db, heads[v.turn]))]
            verdicts.remove(db, again)
            verdicts.save(db, [StoredVerdict(v.turn, series, "pending") for v in again])
            due: dict[work.WorkKey, int] = {
                (v.turn, series): rank(heads[v.turn], v.probability_on(heads[v.turn]), now) for v in again
            }
            work.postpone(db, queues.JUDGE, due)
            queues.recount(db, [heads[v.turn] for v in again], now)
            queues.redetect(db, [(heads[v.turn], series) for v in again], now)
