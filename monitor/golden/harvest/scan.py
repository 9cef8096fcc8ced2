"""Finds the problems in a period of traffic, and matches them with the cases that already exist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exporters.case import Case
from monitor.config import Config
from monitor.core.errors import InputError
from monitor.golden.harvest.cases import CaseMaker
from monitor.golden.harvest.failed_turns import HarvestedTurn, load_turns, occurrences_of, streams_in
from monitor.golden.harvest.groups import KnownCase, Problem, problems_of
from monitor.golden.harvest.request import is_goodbye
from monitor.store import Connection, failure_modes, harvest, turns
from monitor.store.failure_modes import FailureMode
from monitor.store.harvest import Review
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary

MOST_FAILURES = 200_000
MOST_TYPICAL_TURNS = 20_000
# A page must load while somebody waits, however long the history is.
PAGE_FAILURES, PAGE_TURNS = 1000, 100_000


@dataclass(frozen=True, slots=True)
class FailureScan:
    """The problems that were found, and the cases that cover some of them."""

    problems: list[Problem]
    reviews: list[tuple[Review, Case]]
    known: list[KnownCase]
    is_partial: bool
    """There were more turns than it may read, and it read the latest."""
    mode: FailureMode | None = None
    """The one failure mode whose turns were read, if only one's were."""


def scan_failures(
    db: Connection,
    scope: Scope,
    known: Iterable[KnownCase] = (),
    *,
    failure_mode: str | None = None,
    for_page: bool = False,
) -> FailureScan:
    """Group a scope's latest failures into problems, or only those of the failure mode with the given id.

    `known` are the cases of a golden file. `for_page` reads far fewer turns, so that a person need not wait.
    """
    streams, most = streams_in(db, scope), PAGE_FAILURES if for_page else MOST_FAILURES
    mode, since = None, scope.since
    if failure_mode:
        if not (mode := failure_modes.find(db, failure_mode, scope.projects)):
            raise InputError("failure_mode: no failure mode has this id")
        heads = failure_modes.latest_turns(db, mode.pk, since, scope.until, most + 1, streams)[::-1]
    elif for_page:
        since = harvest.start_of_latest(db, streams, since, scope.until, PAGE_TURNS)
        heads = harvest.latest_suspects(db, streams, since, scope.until, most + 1, by_time=True)
    else:
        heads = harvest.latest_suspects(db, streams, since, scope.until, most + 1)
    readable = [head for head in heads[-most:] if not head.expired]
    failed = filter(_is_failure, load_turns(db, readable))
    return _scan(db, scope, known, failed, len(heads) > most or since > scope.since, mode)


def scan_typical(db: Connection, scope: Scope, known: Iterable[KnownCase]) -> FailureScan:
    """As `scan_failures`, for the turns that went well."""
    heads: list[TurnSummary] = harvest.latest_turns(
        db, streams_in(db, scope), scope.since, scope.until, MOST_TYPICAL_TURNS + 1
    )
    loaded = load_turns(db, heads[-MOST_TYPICAL_TURNS:])
    good = (each for each in loaded if each.turn.input.strip() and each.turn.output and not each.evidence.weight)
    return _scan(db, scope, known, good, len(heads) > MOST_TYPICAL_TURNS, None)


def _is_failure(source: HarvestedTurn) -> bool:
    """Return whether a turn failed in a way that replaying it would test.

    A signal on a goodbye is about something earlier in the session, so it does not count.
    """
    turn, evidence = source.turn, source.evidence
    if not turn.input.strip() or not evidence.weight:
        return False
    return bool(evidence.judges or evidence.labels or turn.failures) or not is_goodbye(turn)


def _scan(
    db: Connection,
    scope: Scope,
    known: Iterable[KnownCase],
    sources: Iterable[HarvestedTurn],
    is_partial: bool,
    mode: FailureMode | None,
) -> FailureScan:
    reviews = reviews_in(db, scope)
    everything = [*known, *(KnownCase.of(case) for review, case in reviews if review.state != "candidate")]
    if mode:
        own = harvest.reviewed_turns_of_mode(db, mode.pk)
        reviews = [(review, case) for review, case in reviews if review.turn in own]
    return FailureScan(problems_of(occurrences_of(sources), everything), reviews, everything, is_partial, mode)


def reviews_in(db: Connection, scope: Scope) -> list[tuple[Review, Case]]:
    """Return every decision and draft in the scope's streams, whatever its time, oldest first."""
    return [(review, Case.model_validate(review.case)) for review in harvest.all_reviews(db, streams_in(db, scope))]


def cases_for(db: Connection, config: Config, problems: Sequence[Problem], found: FailureScan) -> list[Case]:
    """Return one case for each problem, in order. One that a person edited and left undecided keeps the edits."""
    heads, maker = turns.summaries(db, [problem.example.pk for problem in problems]), CaseMaker.load(db, config)
    sources = load_turns(db, [heads[problem.example.pk] for problem in problems])
    drafts = {case.id: case for review, case in found.reviews if review.state == "candidate"}
    return [
        next((drafts[o.case_id] for o in problem.occurrences if o.case_id in drafts), None)
        or maker.make(source, problem)
        for problem, source in zip(problems, sources, strict=True)
    ]
