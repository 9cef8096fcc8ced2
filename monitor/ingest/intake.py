"""The one way into the store: scrub, commit, and only then acknowledge."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from monitor import queues
from monitor.clock import FOREVER, SECOND
from monitor.context import Monitor
from monitor.ingest.part import Batch
from monitor.privacy.batches import scrub_batch
from monitor.store import counters, feedback, traces, work


@dataclass(frozen=True, slots=True)
class Receipt:
    new_parts: int
    refused: list[str]
    turn_ids: list[str]
    """Each part's trace id as it is stored, in the batch's order."""


def accept(monitor: Monitor, batch: Batch, project: str | None = None) -> Receipt:
    """Store a batch. `project` is the credential's, which overrides any other. Raises UnavailableError."""
    if project:
        for part in batch.parts:
            part.project = project
        for score in batch.scores:
            score.project = project
    batch, counts = scrub_batch(monitor.scrubber, batch)
    now, by_trace = monitor.now(), defaultdict(list)
    for position, part in enumerate(batch.parts):
        # Distinct arrival times keep undated turns in the order in which they were written.
        part.arrival = now + position
        by_trace[part.project, part.trace_id].append(part)

    waits = monitor.config.ingest
    with monitor.store.write_intake() as db:
        added = traces.add_parts(db, by_trace)
        due = {
            pk: now + int(SECOND * (waits.settle_seconds if has_root else waits.settle_seconds_without_root))
            for pk, has_root in added.has_root.items()
        }
        work.postpone(db, queues.SETTLE, {(pk,): time for pk, time in due.items()})
        feedback.save(db, batch.scores, now)
        work.add(db, queues.SIGNALS, dict.fromkeys(map(feedback.subject_of, batch.scores), FOREVER), now)
        refused = batch.refused + added.refused
        counts += Counter(f"{part.kind}s" for part in added.parts)
        counts["problem.refused_items"] = len(refused)
        counters.add(db, counts, now, details={"problem.refused_items": refused[-1]} if refused else None)
    return Receipt(len(added.parts), refused, [part.trace_id for part in batch.parts])


def count_problem(monitor: Monitor, name: str, detail: str) -> None:
    """Note something that was dropped or refused outside a batch. The detail must not quote it."""
    with monitor.store.write_intake() as db:
        counters.add_problem(db, name, detail, monitor.now())
