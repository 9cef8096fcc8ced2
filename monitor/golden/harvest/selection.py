"""Chooses what to add to a golden file. It reads the store and changes nothing, so a server can do it for CI."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_serializer

from exporters.case import Case
from exporters.golden import append_cases, locked, read_cases
from judges.turn import Value
from monitor.core.clock import iso
from monitor.golden.file_errors import as_input
from monitor.golden.harvest.cases import occurrence_fields
from monitor.golden.harvest.groups import KnownCase, Problem
from monitor.golden.harvest.llm_enrichment import Enriched, enrich
from monitor.golden.harvest.missed_edits import missed_edits
from monitor.golden.harvest.ranking import pick
from monitor.golden.harvest.scan import FailureScan, cases_for, scan_failures, scan_typical
from monitor.golden.harvest.seen import SeenCase, SeenCases, read_seen, write_seen
from monitor.golden.harvest.trial import trial_result, try_on_recorded_answers
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope

MOST_CASES = 10_000
TRIES_PER_CASE = 3


class HarvestRequest(Value):
    """What a harvest is asked for, and what its golden file already holds."""

    limit: Annotated[int, Field(ge=1, le=MOST_CASES)] = 20
    typical: bool = False
    reviewed_only: bool = False
    failure_mode: str | None = None
    """The id of the only failure mode to harvest."""
    known: tuple[KnownCase, ...] = ()
    """The file's cases."""
    seen: tuple[SeenCase, ...] = ()


class Recurrence(Value):
    """A case whose failure has occurred in production since the case was made."""

    id: str
    count: int
    last_seen: str


class HarvestSelection(Value):
    """The cases to add, and the figures for the summary."""

    cases: tuple[Case, ...]
    accepted: int
    """How many of the cases a person accepted."""
    turns: int
    problems: int
    waiting: int
    """The new problems and accepted cases that were left for later. With `reviewed_only`, only accepted cases."""
    recurrences: tuple[Recurrence, ...]
    is_partial: bool
    paraphrases: tuple[Case, ...] = ()
    """Those that a model merged into the cases. They are recorded as seen."""
    notes: tuple[str, ...] = ()
    edited: tuple[Case, ...] = ()
    """Cases that a person edited and accepted, and that are not added because the file has or had them."""

    @field_serializer("cases", "paraphrases", "edited")
    def _as_records(self, cases: tuple[Case, ...]) -> list[dict[str, Any]]:
        return [case.record() for case in cases]


def choose(monitor: Monitor, scope: Scope, wanted: HarvestRequest) -> HarvestSelection:
    """Choose the cases to add: accepted ones first, then the best of the problems that nobody has decided on."""
    record, in_file = SeenCases(wanted.seen), {case.id for case in wanted.known}
    with monitor.store.read() as db:
        if wanted.typical:
            found = scan_typical(db, scope, wanted.known)
        else:
            found = scan_failures(db, scope, wanted.known, failure_mode=wanted.failure_mode)
        accepted = [] if wanted.typical else _accepted(found, in_file, record)
        new = [problem for problem in found.problems if not problem.covered_by and not record.holds(problem)]
        room = 0 if wanted.reviewed_only else max(0, wanted.limit - len(accepted))
        has_model = "default" in monitor.config.models
        ranked = pick(new, found.known, room * TRIES_PER_CASE if has_model else room, has_model=has_model)
        candidates = cases_for(db, monitor.config, ranked, found)
    picked = _best_tests(monitor, candidates, room)
    reviewed = try_on_recorded_answers(monitor, accepted[: wanted.limit])
    model = None if wanted.typical else monitor.config.harvest.model
    advice = enrich(monitor, picked, model) if model else Enriched(picked)
    taken = in_file | record.ids
    cases = {case.id: case for case in [*reviewed, *advice.cases] if case.id not in taken}
    edited = {
        case.id: case
        for review, case in found.reviews
        if review.state == "accepted" and case.id in taken and case.metadata.get("edited")
    }
    return HarvestSelection(
        cases=tuple(cases.values()),
        accepted=min(len(accepted), wanted.limit),
        turns=sum(len(problem.occurrences) for problem in found.problems),
        problems=len(found.problems),
        waiting=(0 if wanted.reviewed_only else len(new) - len(picked)) + max(0, len(accepted) - wanted.limit),
        recurrences=() if wanted.typical else tuple(r for r in recurrences(found.problems) if r.id in in_file),
        is_partial=found.is_partial,
        paraphrases=tuple(advice.paraphrases),
        notes=(f"The model gave no usable reply to {advice.unanswered} calls.",) if advice.unanswered else (),
        edited=() if wanted.typical else tuple(edited.values()),
    )


def _best_tests(monitor: Monitor, candidates: list[Case], room: int) -> list[Case]:
    """Return up to `room` candidates in order, preferring those that fail on their own recorded bad answer."""
    tests, weak = list[Case](), list[Case]()
    while candidates and (missing := room - len(tests)):
        for case in try_on_recorded_answers(monitor, candidates[:missing]):
            (weak if trial_result(case) in ("passes", "unchecked") else tests).append(case)
        candidates = candidates[missing:]
    return [*tests, *weak][:room]


def recurrences(problems: Iterable[Problem]) -> list[Recurrence]:
    """Return the known cases whose failure has occurred since they were made, the most frequent first."""
    times: dict[str, list[int]] = defaultdict(list)
    for problem in problems:
        # A case that is both accepted and in the file is listed twice; the file's copy, which is first, counts.
        for case in {case.id: case for case in reversed(problem.covered_by)}.values():
            own = (o for o in problem.occurrences if case.failure in ("", o.failure) or o.case_id == case.id)
            times[case.id] += [o.time for o in own if case.last_seen is None or o.time > case.last_seen]
    found = [Recurrence(id=id_, count=len(later), last_seen=iso(max(later))) for id_, later in times.items() if later]
    return sorted(found, key=lambda recurrence: (-recurrence.count, recurrence.id))


def _accepted(found: FailureScan, in_file: set[str], record: SeenCases) -> list[Case]:
    covered: dict[str, list[Problem]] = defaultdict(list)
    for problem in found.problems:
        for id_ in {known.id for known in problem.covered_by}:
            covered[id_].append(problem)
    cases = []
    for review, case in found.reviews:
        if review.state == "accepted" and case.id not in in_file and case.id not in record.ids:
            if problems := covered.get(case.id):
                metadata = case.metadata | occurrence_fields(problems, case.metadata.get("failure", ""))
                case = case.model_copy(update={"metadata": metadata, "split": problems[-1].split or case.split})
            cases.append(case)
    return cases


def harvest_into(
    path: Path, wanted: HarvestRequest, choose: Callable[[HarvestRequest], HarvestSelection], *, dry_run: bool = False
) -> HarvestSelection:
    """Append to the golden file at `path` what `choose` picks for it, and record those cases as seen."""
    # The lock covers the choosing too: two harvests at once would otherwise add copies of one problem.
    with as_input(), nullcontext() if dry_run else locked(path):
        in_file = read_cases(path) if path.exists() else []
        known = tuple(map(KnownCase.of, in_file))
        seen = tuple(read_seen(path))
        choice = choose(wanted.model_copy(update={"known": known, "seen": seen}))
        if not dry_run:
            # In this order, a crash in between cannot mark as removed a case that was never added.
            append_cases(path, choice.cases)
            write_seen(
                path, [*seen, *map(SeenCase.of, [*known, *map(KnownCase.of, choice.cases + choice.paraphrases)])]
            )
        return choice.model_copy(update={"notes": (*choice.notes, *missed_edits(choice.edited, in_file, path))})
