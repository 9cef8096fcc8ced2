"""The one way into the store: scrub, commit, and only then acknowledge."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial

from monitor.core.clock import SECOND
from monitor.core.part import Batch, Part, Score
from monitor.ingest.preprocessing.prepare import prepare
from monitor.ingest.project_limit import admit_projects
from monitor.ingest.senders import current_sender
from monitor.ingest.stored_ids import keep_stored_forms, stored_project
from monitor.ingest.tombstones import drop_erased
from monitor.privacy.batches import scrub_batch
from monitor.privacy.key import session_lookup
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, feedback, owners, people, queues, traces, work
from monitor.store.feedback import Subject

PROBLEM_DETAILS = {
    "problem.withheld_texts": "a recognizer raised an error, so the text was not stored",
    "problem.erased_items": "they belong to a person who was erased, and are undated or older than the erasure",
}


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of a batch."""

    new_parts: int
    refused: list[str]
    turn_ids: list[str]
    """Each part's trace id as it is stored, in the batch's order."""


def accept(monitor: Monitor, batch: Batch, project: str | None = None, *, all_or_none: bool = False) -> Receipt:
    """Store a batch. `project` is the credential's, which overrides any other. Raises UnavailableError.

    With `all_or_none`, a project past the limit raises InputError, and nothing is stored.
    """
    if project:
        for part in batch.parts:
            part.project = project
        for score in batch.scores:
            score.project, score.any_project = project, False
    counts = prepare(batch, monitor.config.ingest)
    sent = batch
    batch, scrubbing = scrub_batch(monitor.scrubber, sent, cache(partial(stored_project, monitor)))
    with monitor.store.write_intake() as db:
        keep_stored_forms(db, monitor.scrubber, sent, batch)
        kept, now = drop_erased(monitor, db, sent, batch), monitor.now()
        admitted = admit_projects(monitor, db, replace(kept, refused=[]), all_or_none=all_or_none)
        added = _add_parts(monitor, db, admitted.parts, now)
        feedback.save(db, kept.scores, now)
        work.add(db, queues.SIGNALS, map(feedback.subject_of, kept.scores), now)
        unseen = (feedback.subject_of(s) for s in kept.scores if (s.project, s.turn_id) not in added.pks)
        work.add(db, queues.MATCH_FEEDBACK, dict.fromkeys(unseen, now), now)
        _index_for_erasure(db, monitor.key, added, kept.scores)
        refused = batch.refused + admitted.refused + added.refused
        counts += scrubbing + Counter(f"{part.kind}s" for part in added.parts)
        counts["problem.erased_items"] = len(batch.parts) + len(batch.scores) - len(kept.parts) - len(kept.scores)
        counts["problem.refused_items"] = len(refused)
        details = PROBLEM_DETAILS | {"problem.refused_items": refused[-1] if refused else ""}
        counters.add(db, counts, now, details, sender=current_sender())
    return Receipt(len(added.parts), refused, [part.trace_id for part in batch.parts])


def _add_parts(monitor: Monitor, db: Connection, parts: list[Part], now: int) -> traces.Added:
    by_trace: defaultdict[traces.TraceKey, list[Part]] = defaultdict(list)
    for position, part in enumerate(parts):
        delivery = by_trace[part.project, part.trace_id]
        if not delivery:
            # Distinct arrival times keep undated turns in the order in which they were written.
            part.arrival = now + position
        delivery.append(part)
    added, waits = traces.add_parts(db, by_trace, now), monitor.config.ingest
    due = {
        (pk,): now + int(SECOND * (waits.settle_seconds if has_root else waits.settle_seconds_without_root))
        for pk, has_root in added.has_root.items()
    }
    work.postpone(db, queues.SETTLE, due)
    return added


def _index_for_erasure(db: Connection, key: bytes, added: traces.Added, scores: list[Score]) -> None:
    owners.add(db, ((added.pks[part.project, part.trace_id], part) for part in added.parts))
    lookups = {(lookup, _subject(part)) for part in added.parts for lookup in part.lookups}
    for score in scores:
        lookups.update((lookup, feedback.subject_of(score)) for lookup in score.lookups)
        if score.turn_id and score.session_id:
            lookups.add((session_lookup(key, score.session_id), feedback.subject_of(score)))
    people.add_lookups(db, lookups)


def _subject(part: Part) -> Subject:
    return (part.project, "session", part.session_id) if part.session_id else (part.project, "turn", part.trace_id)
