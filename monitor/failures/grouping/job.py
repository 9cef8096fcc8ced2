"""The stage that turns failing turns into stored failures, and groups all those that need no model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from monitor.core.clock import SECOND
from monitor.core.projects import Projects
from monitor.failures.grouping.by_fingerprint import FingerprintModes, key_of
from monitor.failures.grouping.by_request import RequestModes, request_key
from monitor.failures.grouping.findings import Finding, TurnEvidence, findings_of, read_evidence
from monitor.failures.grouping.ledger import read_ledger, save_ledger
from monitor.runtime.context import Monitor
from monitor.store import Connection, failure_counts, failures, queues, segments, turns, work
from monitor.store.failures import UNMATCHED_REQUEST, WAITING, Failure
from monitor.store.locks import Lock
from monitor.store.turn_locks import lock_turns
from monitor.turns.opening_requests import opening_requests

GATHER_FOR_THE_MODEL = 10 * SECOND
"""A fuller batch costs less for each failure, and shows the model more of each mode."""

Found = list[tuple[Failure, Finding]]


def grouping_model(monitor: Monitor) -> str | None:
    """Return the name of the model that groups failures, or None if there is none."""
    return monitor.config.failure_modes.model_among(monitor.config.models)


def group_failures(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Bring the leased turns' failures up to date with their verdicts, labels and signals."""
    has_model = grouping_model(monitor) is not None
    with monitor.store.read() as db:
        evidence = read_evidence(db, [lease.key[0] for lease in leases])
        findings = {pk: findings_of(own, has_model=has_model) for pk, own in evidence.items()}
        unexplained = {pk: evidence[pk].turn for pk, own in findings.items() if own and own[0].origin == "request"}
        requests = opening_requests(db, unexplained)
    found = {
        pk: [(_failure(monitor.key, evidence[pk], finding, requests.get(pk, "")), finding) for finding in own]
        for pk, own in findings.items()
    }
    with monitor.store.write_side_by_side(Lock.FAILURES) as db:
        lock_turns(db, evidence, to="refer")
        heads = turns.summaries(db, [pk for (pk,) in work.finish(db, leases) if pk in evidence])
        by_project: dict[str, dict[int, Found]] = defaultdict(dict)
        for pk, head in heads.items():
            if head.revision == evidence[pk].head.revision and not head.expired:
                by_project[head.project][pk] = found[pk]
        for project, own in by_project.items():
            _save(db, project, own, evidence, monitor.now())


def _failure(hashing_key: bytes, evidence: TurnEvidence, finding: Finding, request: str) -> Failure:
    head, key = evidence.head, None
    if finding.fingerprint:
        key = key_of(hashing_key, head.project, finding)
    elif finding.origin == "request":
        key = request_key(hashing_key, request)
    return Failure(head.pk, finding.source, head.stream, head.time, finding.series, key)


def _save(
    db: Connection, project: str, found: Mapping[int, Found], evidence: Mapping[int, TurnEvidence], now: int
) -> None:
    keyed = {failure.key or "": finding for own in found.values() for failure, finding in own if finding.fingerprint}
    # It may merge modes, so it comes before the stored failures are read.
    by_fingerprint = FingerprintModes(db, project, keyed, now)
    has_requests = any(finding.origin == "request" for own in found.values() for _, finding in own)
    by_request = RequestModes(db, project) if has_requests else None
    before, after = failures.of_turns(db, found), dict[int, list[Failure]]()
    for pk, own in found.items():
        earlier = {failure.source: failure for failure in before[pk]}
        after[pk] = []
        for failure, finding in own:
            old = earlier.pop(failure.source, None)
            if old and _stands(old, failure, finding):
                failure = replace(failure, mode=old.mode, pinned=old.pinned, read_in_call=old.read_in_call)
            elif finding.fingerprint:
                failure = replace(failure, mode=by_fingerprint.mode_of(failure.key or ""))
            elif by_request and finding.origin == "request":
                failure = replace(failure, mode=by_request.mode_of(failure))
            after[pk].append(failure)
        head = evidence[pk].head
        kept = (old for old in earlier.values() if _outlasts_its_finding(old, evidence[pk]))
        after[pk] += [replace(old, stream=head.stream, time=head.time) for old in kept]
    changed = [pk for pk in found if set(after[pk]) != set(before[pk])]
    failures.replace(db, changed, [failure for pk in changed for failure in after[pk]])
    touched = [failure for pk in found for failure in (*before[pk], *after[pk])]
    if by_request and (unmatched := [f for pk in changed for f in after[pk] if f.mode == UNMATCHED_REQUEST]):
        touched += by_request.create_modes(
            unmatched, [stream.pk for stream in segments.streams(db, Projects.named(project))]
        )
    # Also where nothing changed here: the turn's sampling probability or segments may have.
    failure_counts.queue_recount(db, touched, now)
    _queue_for_the_model(db, project, [(before[pk], after[pk]) for pk in changed], now)


def _stands(old: Failure, new: Failure, finding: Finding) -> bool:
    """Return whether a failure keeps the mode that it had."""
    if finding.origin == "person" and old.key != new.key:
        return False  # A person's newer word replaces their older one.
    if old.pinned:
        return True
    if finding.origin == "model":
        return old.key is None
    # What the model grouped stays grouped when the model is switched off.
    return (finding.origin == "judge" and old.key is None and old.mode > 0) or (
        finding.origin == "request" and old.key == new.key
    )


def _outlasts_its_finding(old: Failure, evidence: TurnEvidence) -> bool:
    """Keep what a person placed, and what a judge that is reading the turn again had found."""
    return (old.pinned and not evidence.is_cleared) or old.source.removeprefix("judge:") in evidence.pending


def _queue_for_the_model(
    db: Connection, project: str, changes: Sequence[tuple[list[Failure], list[Failure]]], now: int
) -> None:
    waiting = [before for before, after in changes if any(failure.mode == WAITING for failure in after)]
    if waiting:
        ledger = read_ledger(db, project)
        ledger.failures += sum(all(failure.key is not None for failure in before) for before in waiting)
        save_ledger(db, project, ledger)
        work.add(db, queues.NAME_FAILURES, [(project,)], now + GATHER_FOR_THE_MODEL)
