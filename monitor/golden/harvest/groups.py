"""Gathers failures into problems: the same request, failing in the same way."""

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
                o.has_people_category,
                o.weight,
                o.wording == self.wording,
                o.time,
            ),
        )

    @property
    def score(self) -> float:
        return max(o.weight for o in self.occurrences) * (1 + log2(len(self.occurrences)))


def fingerprint(wording: Words) -> str:
    return blake2b(" ".join(wording).encode(), digest_size=8).hexdigest()


def same_failure(one: str, other: str) -> bool:
    """A failure of no known kind may be any."""
    return not one or not other or one == other


def problems_of(occurrences: Sequence[Occurrence], known: Iterable[KnownCase] = ()) -> list[Problem]:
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
    problems = []
    for wording, by_failure in by_request.items():
        if "" in by_failure and len(by_failure) > 1:
            unexplained = by_failure.pop("")
            by_failure[max(sorted(by_failure), key=lambda name: len(by_failure[name]))] += unexplained
        alike = cases.get(wording, [])
        for failure, members in by_failure.items():
            covering = [case for case in alike if same_failure(case.failure, failure)]
            problems.append(Problem(wording, failure, members, covering, alike[0].split if alike else None))
    return problems
