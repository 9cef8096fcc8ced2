"""Shows the work that was set aside after failing again and again, and queues it again on request."""

from monitor.config.section import suggest
from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.pipeline import STAGES
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, queues, status_queries, work

EXAMPLES = 5
KEYED_BY_TURN = (queues.SETTLE, queues.SAMPLE, queues.JUDGE, queues.TO_LANGFUSE, queues.TO_OTLP)


def example_traces(db: Connection, stage: str) -> list[str]:
    """Return the ids of a few traces whose work is set aside, if the stage works on single traces."""
    if stage not in KEYED_BY_TURN:
        return []
    return status_queries.trace_ids(db, [key[0] for key in work.keys_set_aside(db, stage, EXAMPLES)])


def retry_set_aside(monitor: Monitor, actor: Actor, stage: str | None = None) -> int:
    """Queue the set-aside work of one stage, or of all, again. Returns how many items there were."""
    names = [known.name for known in STAGES]
    if stage and stage not in names:
        raise InputError(f"there is no stage named '{stage}'. {suggest(stage, names)}")
    with monitor.store.write_alone() as db:
        retried = sum(work.retry_set_aside(db, name) for name in ([stage] if stage else names))
        audit.record(db, actor, "work.retry", monitor.now(), target=stage)
    return retried
