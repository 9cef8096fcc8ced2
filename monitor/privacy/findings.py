"""What is found in a text, before any of it is replaced."""

from typing import NamedTuple


class PiiMatch(NamedTuple):
    start: int
    end: int
    type: str
    value: str
    """What the place says once its escapes are read."""
    quote: str = ""
    """Goes around the placeholder of a bare number in JSON, so that the JSON still parses."""

    def moved(self, offset: int) -> "PiiMatch":
        return PiiMatch(self.start + offset, self.end + offset, self.type, self.value, self.quote)


class Detection(NamedTuple):
    findings: tuple[PiiMatch, ...] = ()
    """In order, and never overlapping."""
    doubtful: frozenset[str] = frozenset()
    """Lemmas of words that were left, but would go if the same name were found elsewhere."""


class KnownValues(NamedTuple):
    """What was found elsewhere in the same trace."""

    names: frozenset[str] = frozenset()
    """Lemmas."""
    values: frozenset[tuple[str, str]] = frozenset()
    """Each with its type."""

    def within(self, text: str, detection: Detection) -> "KnownValues":
        """The part that could change what is found in a text."""
        return KnownValues(self.names & detection.doubtful, frozenset(item for item in self.values if item[0] in text))


NOTHING, NOTHING_KNOWN = Detection(), KnownValues()


def joined(pieces: list[tuple[int, Detection]]) -> Detection:
    """One detection from those of a text's pieces, each given with its offset."""
    findings = tuple(finding.moved(offset) for offset, piece in pieces for finding in piece.findings)
    doubtful = frozenset[str]().union(*(piece.doubtful for _, piece in pieces))
    return Detection(findings, doubtful) if findings or doubtful else NOTHING
