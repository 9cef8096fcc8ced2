"""Picks the most useful problems: those with strong evidence, that are frequent, and that differ from known cases."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from monitor.core.text.keywords import FUNCTION_WORD, commonness
from monitor.golden.harvest.groups import KnownCase, Problem

# Another request that meets the same error is mostly the same bug.
SAME_ERROR = 0.7
VARIANT_FROM = 0.5
POOL_PER_PICK = 50

Traits = tuple[frozenset[str], str]


def pick(
    problems: Sequence[Problem], known: Iterable[KnownCase], limit: int, *, has_model: bool = False
) -> list[Problem]:
    """Return up to `limit` problems to make cases of, best first.

    Each category, which is usually a failure mode, gets a pick before any gets two. After that, every pick makes its
    category count for less. Ignored failure modes come after the others. Last come the problems whose cases would
    check nothing without a model, unless there is one.
    """
    tiers: dict[tuple[bool, bool], list[Problem]] = defaultdict(list)
    for problem in problems:
        example = problem.example
        tiers[not (example.has_check or has_model), example.is_ignored].append(problem)
    present, chosen = [_traits(case) for case in known], list[Problem]()
    for tier in sorted(tiers):
        chosen += _pick_varied(tiers[tier], present, limit - len(chosen))
    return chosen


def _pick_varied(problems: Sequence[Problem], present: list[Traits], limit: int) -> list[Problem]:
    """Pick up to `limit` problems that differ from each other and from `present`, and add their traits to `present`."""
    pool = _pool(problems, limit)
    chosen: list[Problem] = []
    taken: Counter[str] = Counter()
    likeness, compared = [0.0] * len(pool), [0] * len(pool)
    # A problem's worth only falls as others are picked, so only the one at the top needs a fresh look.
    heap = [(False, -problem.score, index) for index, (problem, _, _) in enumerate(pool)]
    heapq.heapify(heap)
    while heap and len(chosen) < limit:
        *_, index = stale = heapq.heappop(heap)
        problem, category, is_error = pool[index]
        traits = _traits(problem)
        fresh = (_likeness(traits, other, is_error) for other in present[compared[index] :])
        likeness[index], compared[index] = max([likeness[index], *fresh]), len(present)
        worth = problem.score * (1 - 0.95 * likeness[index]) ** 2 / (1 + taken[category])
        if (entry := (taken[category] > 0 or _is_variant(problem, likeness[index]), -worth, index)) > stale:
            heapq.heappush(heap, entry)
        else:
            chosen.append(problem)
            present.append(traits)
            taken[category] += 1
    return chosen


def _is_variant(problem: Problem, likeness: float) -> bool:
    """Return whether a problem adds too little to earn a case merely for having a category of its own.

    A topic's borders are loose, so a near copy of a case, or a request with no words, may have a topic to itself.
    """
    adds_little = likeness >= VARIANT_FROM or not problem.wording
    return adds_little and not problem.example.is_error and not problem.example.has_people_category


def _pool(problems: Sequence[Problem], limit: int) -> list[tuple[Problem, str, bool]]:
    """Return the best problems of each category, so that the cost of comparing them does not grow with the traffic."""
    places: Counter[str] = Counter()
    ranked = []
    for problem in sorted(problems, key=lambda problem: (-problem.score, problem.wording, problem.failure)):
        example = problem.example
        places[example.category] += 1
        ranked.append((places[example.category], (problem, example.category, example.is_error)))
    ranked.sort(key=lambda entry: entry[0])
    return [entry for _, entry in ranked[: max(2000, POOL_PER_PICK * limit)]]


def _traits(item: Problem | KnownCase) -> Traits:
    # Five letters stand in for a stem, in all three languages.
    telling = [word for word in item.wording if commonness().get(word, 0) < FUNCTION_WORD] or item.wording
    return frozenset(word[:5] for word in telling), item.failure


def _likeness(one: Traits, other: Traits, is_error: bool) -> float:
    shared = len(one[0] & other[0])
    overlap = shared / max(1, len(one[0]) + len(other[0]) - shared)
    if one[1] != other[1]:
        return overlap / 2
    return SAME_ERROR + (1 - SAME_ERROR) * overlap if is_error else overlap
