"""Finds the personal data in a text of any form: prose, JSON, or either inside the other."""

import re
from collections.abc import Iterator

from monitor.config.privacy import TYPES, PrivacyConfig
from monitor.privacy import structure
from monitor.privacy.allowed import Allowed
from monitor.privacy.cache import MEGABYTE, Memo
from monitor.privacy.engine import Engine
from monitor.privacy.escapes import ESCAPE, Unescaped
from monitor.privacy.fields import LABEL, REFERENCE, TEAM_NAME, type_of_whole
from monitor.privacy.findings import NOTHING, NOTHING_KNOWN, Detection, KnownValues, PiiMatch, joined
from monitor.privacy.tokens import PLACEHOLDER

DEEPEST = 24
"""Each level of JSON in a string takes two. Deeper text is read as it stands."""
# Models and word processors put these into phone numbers and names.
ODD_SPACE, ODD_HYPHEN = re.compile("[\u00a0\u2007\u2009\u202f]"), re.compile("[\u2010-\u2012\u2212]|\u2013(?=\\d)")
RANKS = {type_: rank for rank, type_ in enumerate(TYPES)}


class PiiDetector:
    def __init__(self, config: PrivacyConfig) -> None:
        self._engine, self._allowed = Engine(config), Allowed(config)
        self._pieces: Memo[tuple[str, str, KnownValues, int], Detection] = Memo(
            lambda key: self.detect(*key), lambda key: 400 + 2 * len(key[0]), 12 * MEGABYTE
        )

    def detect(self, text: str, field: str, known: KnownValues = NOTHING_KNOWN, depth: int = 0) -> Detection:
        if depth < DEEPEST:
            if (items := structure.items(text, field)) is not None:
                return self._detect_in(items, known, depth)
            if (not text.isascii() or "\\" in text or "%" in text) and ESCAPE.search(text):
                unescaped = Unescaped(text)
                return unescaped.as_written(self.detect(unescaped.text, field, known, depth + 1))
            if len(paragraphs := structure.paragraphs(text, field)) > 1:
                return self._detect_in(paragraphs, known, depth)
        return self._detect_plain(text, field, known)

    def _detect_in(self, pieces: list[structure.Piece], known: KnownValues, depth: int) -> Detection:
        found = []
        for start, text, field, is_number in pieces:
            detection = self._pieces[text, field, NOTHING_KNOWN, depth + 1]
            if known is not NOTHING_KNOWN and field != LABEL and any(relevant := known.within(text, detection)):
                detection = self._pieces[text, field, relevant, depth + 1]
            if detection.findings and is_number:
                detection = Detection((detection.findings[0]._replace(start=0, end=len(text), quote='"'),))
            if detection is not NOTHING:
                found.append((start, detection))
        return joined(found)

    def _detect_plain(self, text: str, field: str, known: KnownValues) -> Detection:
        if not text.isascii():
            text = ODD_HYPHEN.sub("-", ODD_SPACE.sub(" ", text))
        if field == REFERENCE and text.isdigit():
            return NOTHING
        if type_ := type_of_whole(value := text.strip(), field):
            start = text.index(value)
            findings, doubtful = [PiiMatch(start, start + len(value), type_, value)], set[str]()
        else:
            findings, doubtful = self._engine.find(text, field, known.names)
            findings += _recurrences(text, known)
        if field == TEAM_NAME:
            findings, doubtful = list(filter(_is_sure, findings)), set()
        if not (findings or doubtful):
            return NOTHING
        return Detection(tuple(self._settled(text, findings)), frozenset(doubtful))

    def _settled(self, text: str, findings: list[PiiMatch]) -> Iterator[PiiMatch]:
        """Drop what is allowed or is a placeholder already. Of two that overlap, the first keeps the overlap."""
        placeholders = [PiiMatch(*found.span(), "", "") for found in PLACEHOLDER.finditer(text)] if "<" in text else []
        done = kept_until = 0
        for finding in sorted(findings + placeholders, key=lambda f: (f.start, -f.end, RANKS.get(f.type, -1), f.type)):
            start, end, type_, _, _ = finding
            if end <= done or (type_ == "PERSON" and end <= kept_until):
                continue
            if not type_:
                done = end
            elif self._allowed.covers(text, finding):
                kept_until = max(kept_until, end)  # The name in an allowed address stays with it.
            else:
                yield finding if start >= done else PiiMatch(done, end, type_, text[done:end])
                done = end


def _is_sure(finding: PiiMatch) -> bool:
    """Say whether a finding could be nothing else. A version can look like an IP address, and a build like a phone."""
    if finding.type == "PHONE":
        return finding.value.startswith("+")
    return finding.type not in ("PERSON", "ADDRESS", "IP_ADDRESS", "DATE_OF_BIRTH")


def _recurrences(text: str, known: KnownValues) -> Iterator[PiiMatch]:
    for value, type_ in known.values:
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                yield PiiMatch(start, end, type_, value)
            start = text.find(value, end)
