"""What one text of a trace gives away about the others.

«My passport is 123456789» has a label, but the answer that repeats the number may not. And the «Olena» of the answer
is the «Olena Koval» of the question, so it takes her placeholder.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from monitor.privacy.findings import NOTHING_KNOWN, Detection, KnownValues, PiiMatch
from monitor.privacy.recognizers.base import digits_of

Aliases = tuple[tuple[str, str], ...]
"""Pairs of a part of a name and the whole name, both normalised."""

FOUND_BY_SHAPE = ("PERSON", "EMAIL", "IP_ADDRESS")
SHORTEST_VALUE, LONGEST_VALUE = 6, 200
# Each value is looked for in each text, and each name compared with its namesakes: these keep that linear.
MOST_VALUES, MOST_NAMESAKES = 64, 16


def recurring_values(findings: Iterable[PiiMatch]) -> Iterator[tuple[str, str]]:
    for _, _, type_, value, _ in findings:
        if (
            type_ not in FOUND_BY_SHAPE
            and SHORTEST_VALUE <= len(value) <= LONGEST_VALUE
            and value.lower() != "password"
        ):
            yield value, type_
            if type_ in ("PHONE", "NATIONAL_ID", "CREDIT_CARD") and len(digits := digits_of(value)) > SHORTEST_VALUE:
                yield digits, type_


@dataclass(frozen=True, slots=True)
class Recurring:
    known: KnownValues
    namesakes: dict[str, list[str]]
    """For each lemma, the names of several words that have it."""

    @classmethod
    def of(cls, names: Iterable[Iterable[str]], values: Iterable[Iterable[tuple[str, str]]]) -> "Recurring":
        namesakes = defaultdict[str, list[str]](list)
        for name in set[str]().union(*names):
            for lemma in name.split():
                namesakes[lemma] += [name] if lemma != name else []
        some_values = sorted(set[tuple[str, str]]().union(*values))[:MOST_VALUES]
        return cls(KnownValues(frozenset(namesakes), frozenset(some_values)), namesakes)

    def bearing_on(
        self, scrubbed: str, detection: Detection, names: frozenset[str]
    ) -> tuple[KnownValues, Aliases] | None:
        """What would change a text that was scrubbed by itself, if anything would."""
        if not (names or detection.doubtful or self.known.values):
            return None
        known = self.known.within(scrubbed, detection)
        aliases = tuple(sorted((name, whole) for name in names | known.names if (whole := self._whole(name))))
        return (known if any(known) else NOTHING_KNOWN, aliases) if aliases or any(known) else None

    def _whole(self, name: str) -> str | None:
        """The one longer name that holds this one."""
        words = set(name.split())
        candidates = self.namesakes.get(min(words, default=""), [])
        if not candidates or len(candidates) > MOST_NAMESAKES:
            return None
        longer = {other: its for other in candidates if words < (its := set(other.split()))}
        longest = max(longer, key=lambda other: (len(other), other), default=None)
        return longest if longest and all(its <= longer[longest] for its in longer.values()) else None
