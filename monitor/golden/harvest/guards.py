"""Counts the accepted cases that can fail a gate, and those that cannot yet."""

from collections import Counter
from dataclasses import dataclass

from monitor.golden.harvest.scan import reviews_in
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope


@dataclass(frozen=True, slots=True)
class GuardCounts:
    """Each accepted case is counted once, under the first of these that applies to it."""

    holdout: int = 0
    nothing_to_check: int = 0
    known_failures: int = 0
    guarding: int = 0

    @property
    def idle(self) -> int:
        """The number of accepted cases that cannot fail a gate."""
        return self.holdout + self.nothing_to_check + self.known_failures


def count_guards(monitor: Monitor, scope: Scope) -> GuardCounts:
    """Count the scope's accepted cases by whether they guard a release, whatever their time.

    This is their state as accepted. A later promotion happens in the golden file, which the server does not read.
    """
    with monitor.store.read() as db:
        accepted = [case for review, case in reviews_in(db, scope) if review.state == "accepted"]
    kinds = Counter[str]()
    for case in accepted:
        if case.split == "holdout":
            kinds["holdout"] += 1
        elif not (case.criteria or case.expectations):
            kinds["nothing_to_check"] += 1
        else:
            kinds["known_failures" if case.known_failure else "guarding"] += 1
    return GuardCounts(**kinds)
