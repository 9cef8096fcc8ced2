"""People's review of candidate cases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from exporters.case import Case
from exporters.golden import as_line
from monitor.core.clock import HOUR, iso
from monitor.core.errors import InputError, explain
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.golden.harvest.cases import case_of, judge_definitions, tally
from monitor.golden.harvest.failed_turns import findings_of
from monitor.golden.harvest.groups import Occurrence, Problem
from monitor.golden.harvest.ranking import pick
from monitor.golden.harvest.scan import FailureScan, cases_for, reviews_in, scan_failures
from monitor.golden.harvest.selection import recurrences
from monitor.runtime.context import Monitor
from monitor.store import Connection, harvest, turns
from monitor.store.harvest import Review, State
from monitor.store.scope import Scope

# A page must load while somebody waits. `harvest` reads far more.
MOST_FAILURES = 3000
TREND_BUCKETS = 14
EDITABLE = frozenset(Case.model_fields) - {"id", "metadata"}


def look(monitor: Monitor, scope: Scope) -> FailureScan:
    """The slow part. Pass its result to `categories` and `listed_cases`."""
    with monitor.store.read() as db:
        return scan_failures(db, scope, most=MOST_FAILURES)


def categories(found: FailureScan, scope: Scope, now: int) -> list[dict[str, Any]]:
    """Largest first. `trend` counts failures in equal steps from `since` to `until`."""
    members: dict[str, list[Problem]] = defaultdict(list)
    for problem in found.problems:
        members[problem.example.category].append(problem)
    times = [occurrence.time for problem in found.problems for occurrence in problem.occurrences]
    if not times:
        return []
    until = min(scope.until, max(now, max(times) + 1))
    since = min(times) if found.is_partial or scope.since < 0 else scope.since
    since = min(since, until - HOUR)
    records: list[dict[str, Any]] = [
        {
            "category": name,
            "turns": sum(len(problem.occurrences) for problem in problems),
            "problems": len(problems),
            "candidates": sum(not problem.covered_by for problem in problems),
            "trend": _trend((o for problem in problems for o in problem.occurrences), since, until),
            "since": iso(since),
            "until": iso(until),
        }
        for name, problems in sorted(members.items())
    ]
    return sorted(records, key=lambda record: -record["turns"])


def _trend(occurrences: Iterable[Occurrence], since: int, until: int) -> list[int]:
    counts = Counter((occurrence.time - since) * TREND_BUCKETS // (until - since) for occurrence in occurrences)
    return [counts[bucket] for bucket in range(TREND_BUCKETS)]


def listed_cases(
    monitor: Monitor, found: FailureScan, state: State = "candidate", category: str | None = None, limit: int = 50
) -> list[dict[str, Any]]:
    """Candidates best first, and decided cases latest first."""
    if state == "candidate":
        open_ = [p for p in found.problems if not p.covered_by and category in (None, p.example.category)]
        with monitor.store.read() as db:
            cases = cases_for(db, monitor.config.harvest, pick(open_, found.known, limit), found)
        return [_record(case) for case in cases]
    again = {recurrence.id: recurrence.count for recurrence in recurrences(found.problems)}
    decided = [
        (r, case) for r, case in reversed(found.reviews) if r.state == state and category in (None, case.category)
    ]
    return [_record(case, review, again.get(case.id, 0)) for review, case in decided[:limit]]


def decide(
    monitor: Monitor,
    turn_id: str,
    state: State = "accepted",
    *,
    project: str | None = None,
    edits: Mapping[str, Any] | None = None,
    by: str | None = None,
) -> dict[str, Any]:
    """Accept, reject or edit the case of any turn. `candidate` takes a decision back, and keeps the edits."""
    if unknown := sorted(set(edits or ()) - EDITABLE):
        raise InputError(f"edits: '{unknown[0]}' cannot be edited. Choose from: {', '.join(sorted(EDITABLE))}.")
    with monitor.store.read() as db:
        pk, case = _current_case(monitor, db, turn_id, project)
    # The split is one of two fixed words, and the scrubber takes a bare "holdout" for a name.
    scrubbed = {name: v if name == "split" else monitor.scrubber.value(v) for name, v in (edits or {}).items()}
    fields = case.record() | scrubbed
    try:
        case = Case.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"edits: {explain(error)}") from None
    review = Review(pk, case.id, state, monitor.now(), by and monitor.scrubber.text(by), case.record())
    with monitor.store.write() as db:
        if not turns.summaries(db, [pk]):
            raise InputError("turn_id: no such turn")
        harvest.save_review(db, review)
    return _record(case, review)


def accepted_lines(monitor: Monitor, scope: Scope) -> bytes:
    """Every accepted case of the project and environment, whatever its time, as a golden file."""
    with monitor.store.read() as db:
        return b"".join(as_line(case) + b"\n" for review, case in reviews_in(db, scope) if review.state == "accepted")


def _current_case(monitor: Monitor, db: Connection, turn_id: str, project: str | None) -> tuple[int, Case]:
    heads = turns.find(db, [turn_id], ALL_PROJECTS.narrowed_to(project))
    if len(heads) != 1:
        raise InputError("project: several projects have a turn with this id" if heads else "turn_id: no such turn")
    (head,) = heads
    if review := harvest.review_of(db, head.pk):
        return head.pk, Case.model_validate(review.case)
    if head.expired:
        raise InputError("turn_id: this turn's text has expired")
    (finding,) = findings_of(db, heads)
    case = case_of(finding, judge_definitions(db), monitor.config.harvest.holdout)
    if finding.evidence.weight:
        found = scan_failures(db, Scope(Projects.named(head.project)), most=MOST_FAILURES)
        for problem in found.problems:
            if any(occurrence.pk == head.pk for occurrence in problem.occurrences):
                counted = {"metadata": case.metadata | tally(problem), "split": problem.split or case.split}
                return head.pk, case.model_copy(update=counted)
    return head.pk, case


def _record(case: Case, review: Review | None = None, failed_again: int = 0) -> dict[str, Any]:
    return {
        "turn_id": case.metadata["turn_id"],
        "project": case.metadata["project"],
        "state": review.state if review else "candidate",
        "by": review.by if review else None,
        "decided_at": iso(review.time) if review else None,
        "failed_again": failed_again,
        "case": case.record(),
    }
