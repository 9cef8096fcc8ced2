"""Gathers failures into problems: the same request, failing in the same way.

A problem needs one case. A failure mode is wider, and has a problem for each different request that shows it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from math import log2

from pydantic import TypeAdapter, ValidationError

from exporters.case import Case, Split
from judges.turn import Time, Value
from monitor.core.clock import micros
from monitor.core.text.keywords import Words
from monitor.golden.harvest.duplicates import leaders_of
from monitor.golden.harvest.request import wording_of

_TIME = TypeAdapter(Time)


@dataclass(frozen=True, slots=True)
class Occurrence:
    """One turn, without its text."""

    pk: int
    time: int
    wording: Words
    failure: str
    category: str
    weight: float
    is_error: bool = False
    has_people_category: bool = False
    names_someone: bool = False
    case_id: str = ""
    """The id that a case made of this turn has, however it is edited afterwards."""
    has_check: bool = True
    """A case made of it would check something even with no model."""
    is_ignored: bool = False
    """A person chose to ignore its failure mode."""


class KnownCase(Value):
    """What harvesting needs to know of a case that exists already."""

    id: str
    wording: Words
    failure: str = ""
    split: Split = "dev"
    last_seen: int | None = None
    """When its failure last occurred, as far as the case records."""

    @classmethod
    def of(cls, case: Case) -> "KnownCase":
        """Return the summary of a case."""
        failure = str(case.metadata.get("failure") or "")
        return cls(
            id=case.id,
            wording=wording_of(case.history, case.input),
            failure=failure,
            split=case.split,
            last_seen=_time(case.metadata.get("last_seen") or case.metadata.get("time")),
        )


def _time(given: object) -> int | None:
    try:
        return micros(_TIME.validate_python(given))
    except ValidationError:
        return None


@dataclass(slots=True)
class Problem:
    """The turns in which one request failed in one way, and the cases that already cover them."""

    wording: Words
    failure: str
    occurrences: list[Occurrence] = field(default_factory=list)
    covered_by: list[KnownCase] = field(default_factory=list)
    split: Split | None = None
    """That of a known case with the same request, whatever failed there."""

    @property
    def example(self) -> Occurrence:
        """The turn to make the case of: the best evidenced, then one without typos, then the latest."""
        return max(
            self.occurrences,
            key=lambda o: (
                o.failure == self.failure,
                o.has_check,
                o.has_people_category,
                o.weight,
                o.wording == self.wording,
                o.time,
            ),
        )

    @property
    def score(self) -> float:
        """The strength of the evidence, raised by how often the problem occurred."""
        return max(o.weight for o in self.occurrences) * (1 + log2(len(self.occurrences)))


def fingerprint(wording: Words) -> str:
    """Return a short hash of some words."""
    return blake2b(" ".join(wording).encode(), digest_size=8).hexdigest()


def case_id(wording: Words, failure: str) -> str:
    """Return the id of the case for a request that failed in this way."""
    return f"tw-{fingerprint((*wording, failure))[:12]}"


def same_failure(one: str, other: str) -> bool:
    """Return whether two failures may be the same. One of no known kind may be any."""
    return not one or not other or one == other


def problems_of(occurrences: Sequence[Occurrence], known: Iterable[KnownCase] = ()) -> list[Problem]:
    """Group turns into problems, and match each with the `known` cases that cover it."""
    known = list(known)
    counts = Counter(occurrence.wording for occurrence in occurrences)
    counts.update(case.wording for case in known)
    leaders = leaders_of(counts, {occurrence.wording for occurrence in occurrences if occurrence.names_someone})
    by_request: dict[Words, dict[str, list[Occurrence]]] = defaultdict(lambda: defaultdict(list))
    for occurrence in occurrences:
        by_request[leaders[occurrence.wording]][occurrence.failure].append(occurrence)
    cases: dict[Words, list[KnownCase]] = {}
    for case in known:
        cases.setdefault(leaders[case.wording], []).append(case)
    by_id, problems = {case.id: case for case in reversed(known)}, []
    for wording, by_failure in by_request.items():
        if "" in by_failure and len(by_failure) > 1:
            unexplained = by_failure.pop("")
            by_failure[max(sorted(by_failure), key=lambda name: len(by_failure[name]))] += unexplained
        alike = cases.get(wording, [])
        for failure, members in by_failure.items():
            covering = [case for case in alike if same_failure(case.failure, failure)]
            # A case whose input was edited has another wording, and still covers the turns that it was made of.
            edited = {member.case_id for member in members} & by_id.keys() - {case.id for case in covering}
            covering += [by_id[id_] for id_ in sorted(edited)]
            problems.append(Problem(wording, failure, members, covering, alike[0].split if alike else None))
    return problems
