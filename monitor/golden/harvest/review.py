"""Lists the cases that people review: candidates, and those that were accepted or rejected."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from exporters.case import Case
from exporters.golden import as_line
from monitor.core.actor import Actor
from monitor.core.clock import HOUR, iso
from monitor.golden.harvest.decisions import version_of_review
from monitor.golden.harvest.groups import Occurrence, Problem
from monitor.golden.harvest.ranking import pick
from monitor.golden.harvest.scan import FailureScan, cases_for, reviews_in, scan_failures
from monitor.golden.harvest.selection import recurrences
from monitor.runtime.context import Monitor
from monitor.store import audit
from monitor.store.harvest import Review, State
from monitor.store.scope import Scope

TREND_BUCKETS = 14
DECIDED: tuple[State, ...] = ("accepted", "rejected")


def scan_for_review(monitor: Monitor, scope: Scope, failure_mode: str | None = None) -> FailureScan:
    """Read the scope's latest failures, or one failure mode's. It is the slow part, so pass its result on."""
    with monitor.store.read() as db:
        return scan_failures(db, scope, failure_mode=failure_mode, for_page=True)


def categories(found: FailureScan, scope: Scope, now: int) -> list[dict[str, Any]]:
    """Return the scanned failures by failure mode, the largest first, with the counts of their candidate cases.

    `trend` counts failures in equal steps from `since` to `until`.
    """
    members: dict[str, list[Problem]] = defaultdict(list)
    occurrences: dict[str, list[Occurrence]] = defaultdict(list)
    for problem in found.problems:
        members[problem.example.category].append(problem)
        for occurrence in problem.occurrences:  # One request may fail in several modes.
            occurrences[occurrence.category].append(occurrence)
    times = [occurrence.time for problem in found.problems for occurrence in problem.occurrences]
    if not times:
        return []
    until = min(scope.until, max(now, max(times) + 1))
    since = min(times) if found.is_partial or scope.since < 0 else scope.since
    since = min(since, until - HOUR)
    records: list[dict[str, Any]] = [
        {
            "category": name,
            "turns": len(own),
            "problems": len(members[name]),
            "candidates": sum(not problem.covered_by for problem in members[name]),
            "trend": _trend(own, since, until),
            "since": iso(since),
            "until": iso(until),
        }
        for name, own in sorted(occurrences.items())
    ]
    return sorted(records, key=lambda record: -record["turns"])


def _trend(occurrences: Iterable[Occurrence], since: int, until: int) -> list[int]:
    counts = Counter((occurrence.time - since) * TREND_BUCKETS // (until - since) for occurrence in occurrences)
    return [counts[bucket] for bucket in range(TREND_BUCKETS)]


def count_cases(found: FailureScan, category: str | None = None) -> dict[State, int]:
    """Return how many cases `listed_cases` has in each state."""
    candidates = len(_open_problems(found, category)) + len(_drafts_without_problem(found, category))
    return {"candidate": candidates, **{state: len(_reviewed(found, state, category)) for state in DECIDED}}


def listed_cases(
    monitor: Monitor, found: FailureScan, state: State = "candidate", category: str | None = None, limit: int = 50
) -> list[dict[str, Any]]:
    """Return the cases in one state, as the API shows them: candidates best first, and the others latest first."""
    if state == "candidate":
        picked = pick(_open_problems(found, category), found.known, limit, has_model="default" in monitor.config.models)
        with monitor.store.read() as db:
            cases = [*cases_for(db, monitor.config, picked, found), *_drafts_without_problem(found, category)]
        drafts = {case.id: review for review, case in found.reviews if review.state == "candidate"}
        return [case_record(case, drafts.get(case.id)) for case in cases[:limit]]
    again = {recurrence.id: recurrence.count for recurrence in recurrences(found.problems)}
    return [case_record(case, r, again.get(case.id, 0)) for r, case in _reviewed(found, state, category)[:limit]]


def _open_problems(found: FailureScan, category: str | None) -> list[Problem]:
    return [p for p in found.problems if not p.covered_by and category in (None, p.example.category)]


def _reviewed(found: FailureScan, state: State, category: str | None) -> list[tuple[Review, Case]]:
    return [(r, case) for r, case in reversed(found.reviews) if r.state == state and category in (None, case.category)]


def _drafts_without_problem(found: FailureScan, category: str | None) -> list[Case]:
    """Return the edited candidates that match no open problem.

    This keeps edits visible after their failure has left the period, or has been covered by another case.
    """
    shown = {occurrence.case_id for problem in _open_problems(found, category) for occurrence in problem.occurrences}
    drafts = (case for _, case in _reviewed(found, "candidate", category))
    return [case for case in drafts if case.metadata.get("edited") and case.id not in shown]


def accepted_lines(monitor: Monitor, scope: Scope) -> bytes:
    """Return every accepted case of the scope's streams, whatever its time, as a golden file.

    A file holds an id once, so of a case that was accepted in several streams it gets the latest.
    """
    with monitor.store.read() as db:
        accepted = {case.id: case for review, case in reviews_in(db, scope) if review.state == "accepted"}
    return b"".join(as_line(case) + b"\n" for case in accepted.values())


def audit_export(monitor: Monitor, actor: Actor, scope: Scope) -> None:
    """Record in the audit trail that the scope's cases were downloaded or harvested."""
    with monitor.store.write() as db:
        audit.record_in_each(db, actor, "export.cases", monitor.now(), scope.projects.narrowed_to(scope.project))


def case_record(case: Case, review: Review | None = None, failed_again: int = 0) -> dict[str, Any]:
    """Return a case and the decision on it, as the API shows them."""
    return {
        "turn_id": case.metadata["turn_id"],
        "project": case.metadata["project"],
        "state": review.state if review else "candidate",
        "by": review.by if review else None,
        "decided_at": iso(review.time) if review else None,
        "version": version_of_review(review),
        "failed_again": failed_again,
        "case": case.record(),
    }
