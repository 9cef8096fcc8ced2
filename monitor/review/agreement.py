"""Measures how well people agree with each other, which is about the most that a judge can be shown to reach."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from judges.calibration import Confusion
from monitor.store.labels import Label


def agreement_between_people(by_turn: Iterable[Sequence[Label]]) -> dict[str, Any] | None:
    """Return `{n, agreement, kappa}` over the `n` turns that several people labelled, or None without any.

    Every pair of people on a turn counts, so with two reviewers kappa is Cohen's. Settlements are left out: they are
    not independent opinions.
    """
    opinions = (sorted((x for x in given if not x.settles), key=lambda x: x.person) for given in by_turn)
    shared = [[label.label == "pass" for label in own] for own in opinions if len(own) > 1]
    if not shared:
        return None
    confusion = Confusion.of(pair for passed in shared for pair in combinations(passed, 2))
    rates = {"agreement": confusion.agreement, "kappa": confusion.kappa}
    return {"n": len(shared), **{name: rate and round(rate.value, 6) for name, rate in rates.items()}}


def describe_agreement(people: Mapping[str, Any]) -> str:
    """Return the result of `agreement_between_people` in a sentence."""
    kappa = "" if people["kappa"] is None else f" (kappa {people['kappa']:.2f})"
    turns = f"{people['n']:,} turn{'s' * (people['n'] > 1)}"
    return (
        f"People agree with each other {people['agreement']:.0%} of the time{kappa}, on {turns} that several labelled."
    )
