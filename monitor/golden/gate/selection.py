"""Chooses the cases of a run."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

from exporters.case import Case
from monitor.core.errors import InputError


def select(cases: Sequence[Case], split: str, tags: Sequence[str], ids: Sequence[str], quick: int | None) -> list[Case]:
    """Return the cases that the options of `gate` choose. A case that is named runs, whatever its split."""
    for id_ in sorted(set(ids) - {case.id for case in cases}):
        raise InputError(f"--case: no case has the id '{id_}'")
    wanted = {tag.casefold() for tag in tags}
    for tag in sorted(wanted - {tag.casefold() for case in cases for tag in case.tags}):
        raise InputError(f"--tag: no case has the tag '{tag}'")
    chosen = [case for case in cases if (case.id in ids if ids else split in ("all", case.split))]
    chosen = [case for case in chosen if not wanted or wanted.intersection(map(str.casefold, case.tags))]
    if not chosen:
        raise InputError(
            "no case to run" + ("; `--split all` includes the holdout" if cases else ": the file is empty")
        )
    return _subset(chosen, quick) if quick else chosen


def _subset(cases: Sequence[Case], size: int) -> list[Case]:
    """Pick `size` cases, taking from each tag in turn.

    Cases are ordered by a hash of their id, so adding a case to the file displaces at most one of those picked.
    """
    taken: Counter[tuple[bool, str]] = Counter()
    ranks = {}
    for draw, case in sorted(((blake2b(case.id.encode()).digest(), case) for case in cases), key=lambda pair: pair[0]):
        # A case that cannot fail the build is of least use to a pull request.
        group = (case.known_failure or not (case.criteria or case.expectations), min(case.tags, default=""))
        taken[group] += 1
        ranks[case.id] = (group[0], taken[group], draw)
    kept = set(sorted(ranks, key=ranks.__getitem__)[:size])
    return [case for case in cases if case.id in kept]
