"""What is found in a text, before any of it is replaced."""

from typing import NamedTuple

from monitor.privacy.fields import LABEL, TEAM_NAME


class PiiMatch(NamedTuple):
    """One piece of personal data, and its place in a text."""

    start: int
    end: int
    type: str
    value: str
    """What the place says once its escapes are read."""
    quote: str = ""
    """Goes around the placeholder of a bare number in JSON, so that the JSON still parses."""

    def moved(self, offset: int) -> "PiiMatch":
        """Return the same match in a text that begins `offset` characters earlier."""
        return PiiMatch(self.start + offset, self.end + offset, self.type, self.value, self.quote)


class Detection(NamedTuple):
    """All that was found in one text."""

    findings: tuple[PiiMatch, ...] = ()
    """In order, and never overlapping."""
    doubtful: frozenset[str] = frozenset()
    """Lemmas and usernames that were left, but would go if the same one were found elsewhere."""


class KnownValues(NamedTuple):
    """What was found elsewhere in the same trace."""

    names: frozenset[str] = frozenset()
    """Lemmas and usernames."""
    values: frozenset[tuple[str, str]] = frozenset()
    """Each with its type."""

    def within(self, text: str, field: str, detection: Detection) -> "KnownValues":
        """Return the part that could change what is found in a text."""
        values = () if field in (LABEL, TEAM_NAME) else (item for item in self.values if item[0] in text)
        return KnownValues(self.names & detection.doubtful, frozenset(values))


NOTHING, NOTHING_KNOWN = Detection(), KnownValues()


class Request(NamedTuple):
    """A text to search, with what its field and the rest of its trace say about it."""

    text: str
    field: str
    known: KnownValues = NOTHING_KNOWN


def joined(pieces: list[tuple[int, Detection]]) -> Detection:
    """Return one detection from those of a text's pieces, each given with its offset."""
    findings = tuple(finding.moved(offset) for offset, piece in pieces for finding in piece.findings)
    doubtful = frozenset[str]().union(*(piece.doubtful for _, piece in pieces))
    return Detection(findings, doubtful) if findings or doubtful else NOTHING
