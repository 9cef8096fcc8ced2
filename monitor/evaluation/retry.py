"""Retries the model calls that wait for a model that was down, or for the next day's budget."""

from judges.version import version_of
from monitor.core.clock import MINUTE
from monitor.evaluation.model_calls import end_back_off
from monitor.evaluation.sampling.enqueue import LATE_RANK
from monitor.runtime.context import Monitor
from monitor.store import queues, sampling, state


def retry_period(monitor: Monitor) -> int | None:
    """Return how often waiting calls are retried, or None if no model is configured."""
    return MINUTE if monitor.config.models else None


def retry_waiting_calls(monitor: Monitor) -> None:
    """Make waiting model calls due again and end our back-off, so that `run-once` always tries a model that was down.

    Calls that wait for tomorrow are tried again too, if the budget or a price has changed.
    """
    prices = [
        (m.usd_per_million_input_tokens, m.usd_per_million_output_tokens, m.price_as)
        for m in monitor.config.models.values()
    ]
    version = version_of(monitor.config.sampling, prices)
    with monitor.store.write() as db:
        for model in monitor.config.models.values():
            end_back_off(db, model.build())
        sampling.release(db, queues.JUDGE)
        if state.get(db, "sampling.budget") != version:
            state.put(db, "sampling.budget", version)
            sampling.wake(db, queues.JUDGE, monitor.now(), LATE_RANK)
