"""The problems in a period of traffic, set against the cases that exist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exporters.case import Case
from monitor.config.harvest import HarvestConfig
from monitor.golden.harvest.cases import case_of, judge_definitions
from monitor.golden.harvest.failed_turns import findings_of, occurrences_of, streams_in
from monitor.golden.harvest.groups import KnownCase, Problem, problems_of
from monitor.store import Connection, harvest, turns
from monitor.store.harvest import Review
from monitor.store.scope import Scope

MOST_FAILURES = 200_000
MOST_TYPICAL_TURNS = 20_000


@dataclass(frozen=True, slots=True)
class FailureScan:
    problems: list[Problem]
    reviews: list[tuple[Review, Case]]
    known: list[KnownCase]
    is_partial: bool
    """There were more turns than it may read, and it read the latest."""


def scan_failures(
    db: Connection, scope: Scope, known: Iterable[KnownCase] = (), *, most: int = MOST_FAILURES, typical: bool = False
) -> FailureScan:
    """With `typical`, it looks at the turns that went well instead."""
    streams = streams_in(db, scope)
    latest, most = (harvest.latest_turns, MOST_TYPICAL_TURNS) if typical else (harvest.latest_suspects, most)
    heads = latest(db, streams, scope.since, scope.until, most + 1)
    findings = (
        finding
        for finding in findings_of(db, heads[-most:])
        if finding.turn.input.strip() and (not finding.evidence.weight) == typical
        if finding.turn.output or not typical
    )
    reviews = reviews_in(db, scope)
    decided = [KnownCase.of(case) for review, case in reviews if review.state != "candidate"]
    everything = [*known, *decided]
    return FailureScan(problems_of(occurrences_of(findings), everything), reviews, everything, len(heads) > most)


def reviews_in(db: Connection, scope: Scope) -> list[tuple[Review, Case]]:
    return [(review, Case.model_validate(review.case)) for review in harvest.all_reviews(db, streams_in(db, scope))]


def cases_for(db: Connection, config: HarvestConfig, problems: Sequence[Problem], found: FailureScan) -> list[Case]:
    """One case for each problem, in order. One that a person edited and left undecided keeps the edits."""
    heads, definitions = turns.summaries(db, [problem.example.pk for problem in problems]), judge_definitions(db)
    findings = findings_of(db, [heads[problem.example.pk] for problem in problems])
    edited = {review.turn: case for review, case in found.reviews if review.state == "candidate"}
    return [
        next((edited[o.pk] for o in problem.occurrences if o.pk in edited), None)
        or case_of(finding, definitions, config.holdout, problem)
        for problem, finding in zip(problems, findings, strict=True)
    ]
