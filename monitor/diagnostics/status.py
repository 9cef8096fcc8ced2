"""What came in, what is waiting, and what went wrong."""

from typing import Any

from monitor.core.clock import iso
from monitor.evaluation.sampling.budget import budget_today
from monitor.ingest.kafka.progress import kafka_status
from monitor.ingest.langfuse_pull.job import pull_status
from monitor.ingest.refusals import save_refusals
from monitor.pipeline import STAGES
from monitor.runtime.context import Monitor
from monitor.store import counters, work
from monitor.store.counters import PROBLEM


def status(monitor: Monitor) -> dict[str, Any]:
    save_refusals(monitor)
    with monitor.store.read() as db:
        counted = counters.read(db)
        waiting = {stage.name: work.count_due(db, stage.name, monitor.now() + stage.gathers_for) for stage in STAGES}
        budget = budget_today(db, monitor.config.sampling, monitor.now()) if monitor.config.models else None
    totals = {name: counter.total for name, counter in counted.items() if not name.startswith(PROBLEM)}
    problems = [
        {"name": name.removeprefix(PROBLEM), "count": c.total, "last_time": iso(c.last_time), "detail": c.last_detail}
        for name, c in counted.items()
        if name.startswith(PROBLEM)
    ]
    return {
        "spans": totals.pop("spans", 0),
        "turns": totals.pop("turns", 0),
        "backlog": sum(waiting.values()),
        "backlog_by_stage": waiting,
        "counts": totals,
        "problems": problems,
        "budget": budget,
        "kafka": kafka_status(monitor),
        "langfuse": pull_status(monitor),
    }
