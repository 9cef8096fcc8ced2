"""Expires text. Age counts from arrival, so that an import of old data is kept as long as anything else."""

from monitor.core.clock import DAY, MINUTE
from monitor.runtime.context import Monitor
from monitor.store import counters, retention

BATCH = 200


def expiry_period(monitor: Monitor) -> int | None:
    return MINUTE if monitor.config.retention.text_days else None


def expire_text(monitor: Monitor) -> bool:
    """Expire one batch, and say whether there may be more."""
    cutoff = monitor.now() - int((monitor.config.retention.text_days or 0) * DAY)
    with monitor.store.write_alone() as db:
        if pks := retention.due(db, cutoff, BATCH):
            retention.expire(db, pks)
            counters.add(db, {"expired_turns": len(pks)}, monitor.now())
    return len(pks) == BATCH
