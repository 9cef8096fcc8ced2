"""Deletes old text. Age counts from arrival, so that an import of old data is kept as long as anything else."""

from monitor.core.clock import DAY, MINUTE
from monitor.runtime.context import Monitor
from monitor.signals.feedback import FeedbackInterpreter
from monitor.store import counters, retention

BATCH = 200


def expiry_period(monitor: Monitor) -> int | None:
    """Return how often to look for old text, or None if text is kept."""
    return MINUTE if monitor.config.retention.text_days else None


def expire_text(monitor: Monitor) -> bool:
    """Expire one batch of traces and one of feedback, and return whether there may be more."""
    cutoff = max(1, monitor.now() - int((monitor.config.retention.text_days or 0) * DAY))
    interpreter = FeedbackInterpreter(monitor.config.signals.feedback)
    with monitor.store.write_alone() as db:
        pks = retention.due(db, cutoff, BATCH)
        turns = retention.expire(db, pks) if pks else 0
        feedback = retention.expire_feedback(db, cutoff, BATCH, lambda given: bool(interpreter.read([given])))
        counts = {"expired_turns": turns, "expired_other_traces": len(pks) - turns, "expired_feedback": feedback}
        counters.add(db, counts, monitor.now())
    return BATCH in (len(pks), feedback)
