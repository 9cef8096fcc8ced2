"""What one text of a trace gives away about the others.

«My passport is 123456789» has a label, but the answer that repeats the number may not. And the «Olena» of the answer
is the «Olena Koval» of the question, so it takes her placeholder.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from monitor.privacy.findings import NOTHING_KNOWN, Detection, KnownValues, PiiMatch
from monitor.privacy.names.handles import username_key
from monitor.privacy.recognizers.base import digits_of

Aliases = tuple[tuple[str, str], ...]
"""Pairs of a part of a name and the whole name, both normalised."""

FOUND_BY_SHAPE = ("PERSON", "EMAIL", "IP_ADDRESS")
SHORTEST_VALUE, LONGEST_VALUE = 6, 200
# Each value is looked for in each text, and each name compared with its namesakes: these keep that linear.
MOST_VALUES, MOST_NAMESAKES = 64, 16


def recurring_values(findings: Iterable[PiiMatch]) -> Iterator[tuple[str, str]]:
    """Yield the values, with their types, that only their context gave away, and that may recur without it."""
    for _, _, type_, value, _ in findings:
        if (
            type_ not in FOUND_BY_SHAPE
            and SHORTEST_VALUE <= len(value) <= LONGEST_VALUE
            and value.lower() != "password"
        ):
            yield value, type_
            if type_ in ("PHONE", "NATIONAL_ID", "CREDIT_CARD") and len(digits := digits_of(value)) > SHORTEST_VALUE:
                yield digits, type_


def usernames_in(findings: Iterable[PiiMatch]) -> Iterator[str]:
    """Yield the usernames among some findings."""
    return filter(None, (username_key(finding.value.lstrip("@")) for finding in findings if finding.type == "PERSON"))


@dataclass(frozen=True, slots=True)
class Recurring:
    """What was found anywhere in a trace."""

    known: KnownValues
    namesakes: dict[str, list[str]]
    """For each lemma, the names of several words that have it."""
    usernames: frozenset[str]

    @classmethod
    def of(
        cls, names: Iterable[Iterable[str]], values: Iterable[Iterable[tuple[str, str]]], usernames: frozenset[str]
    ) -> "Recurring":
        """Gather the names and values of a trace's texts, and the usernames of its whole request."""
        namesakes = defaultdict[str, list[str]](list)
        for name in set[str]().union(*names):
            for lemma in name.split():
                namesakes[lemma] += [name] if lemma != name else []
        some_values = sorted(set[tuple[str, str]]().union(*values))[:MOST_VALUES]
        return cls(KnownValues(frozenset(namesakes), frozenset(some_values)), namesakes, usernames)

    def may_bear_on(self, detection: Detection, names: frozenset[str]) -> bool:
        """Return whether a name or username found elsewhere could change a text. It is quicker than `bearing_on`."""
        doubtful = detection.doubtful
        is_known = not (self.known.names.isdisjoint(doubtful) and self.usernames.isdisjoint(doubtful))
        return is_known or any(map(self._whole, names))

    def bearing_on(
        self, scrubbed: str, field: str, detection: Detection, names: frozenset[str]
    ) -> tuple[KnownValues, Aliases] | None:
        """Return what would change a text that was scrubbed by itself, if anything would."""
        known = self.known.within(scrubbed, field, detection)
        if usernames := self.usernames & detection.doubtful:
            known = KnownValues(known.names | usernames, known.values)
        aliases = tuple(sorted((name, whole) for name in names | known.names if (whole := self._whole(name))))
        return (known if any(known) else NOTHING_KNOWN, aliases) if aliases or any(known) else None

    def _whole(self, name: str) -> str | None:
        """Return the one longer name that holds this one."""
        words = set(name.split())
        candidates = self.namesakes.get(min(words, default=""), [])
        if not candidates or candidates == [name] or len(candidates) > MOST_NAMESAKES:
            return None
        longer = {other: its for other in candidates if words < (its := set(other.split()))}
        longest = max(longer, key=lambda other: (len(other), other), default=None)
        return longest if longest and all(its <= longer[longest] for its in longer.values()) else None
