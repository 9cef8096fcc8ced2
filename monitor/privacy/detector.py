"""Finds the personal data in a text of any form: prose, JSON, or either inside the other."""

import re
from collections.abc import Callable, Iterator, Sequence

from monitor.config.privacy import TYPES, PrivacyConfig
from monitor.privacy import structure
from monitor.privacy.allowed import Allowed
from monitor.privacy.cache import MEGABYTE, BatchMemo
from monitor.privacy.engine import NOTHING_FOUND, Engine, Found
from monitor.privacy.escapes import Unescaped, has_escapes
from monitor.privacy.fields import LABEL, REFERENCE, TEAM_NAME, TEXT, THING, type_of_whole
from monitor.privacy.findings import NOTHING, NOTHING_KNOWN, Detection, KnownValues, PiiMatch, Request, joined
from monitor.privacy.structure import Piece
from monitor.privacy.tokens import PLACEHOLDER

DEEPEST = 24
"""Each level of JSON in a string takes two. Deeper text is read as it stands."""
# Models and word processors put these into phone numbers and names.
ODD_SPACE = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
ODD_HYPHEN = re.compile("[\u2010-\u2012\u2212]|\u2013(?=\\d)")
RANKS = {type_: rank for rank, type_ in enumerate(TYPES)}
MOST_SPACES_IN_A_NAME = 3
"""A «prompt» or a «product» with more than this is prose, whatever its field says."""


class PiiDetector:
    """Splits texts into plain pieces, has the engine read those, and settles what it finds."""

    def __init__(self, config: PrivacyConfig, field_of: Callable[[str], str]) -> None:
        self._engine, self._allowed, self._field_of = Engine(config), Allowed(config), field_of
        self._pieces = BatchMemo[Request, Detection](lambda request: 400 + 2 * len(request.text), 12 * MEGABYTE)

    def detect(self, requests: Sequence[Request], depth: int = 0) -> list[Detection]:
        """Return what is found in each text. All the plain texts of one level of nesting are read together."""
        forms = [self._form(text, field) if depth < DEEPEST else None for text, field, _ in requests]
        if not any(forms):
            return self._detect_plain(requests) if requests else []
        pairs = list(zip(requests, forms, strict=True))
        plain = iter(self._detect_plain([request for request, form in pairs if form is None]))
        escaped = [request._replace(text=form.text) for request, form in pairs if isinstance(form, Unescaped)]
        unescaped = iter(self.detect(escaped, depth + 1))
        split = iter(
            self._detect_in([(form, request.known) for request, form in pairs if isinstance(form, list)], depth)
        )
        return [
            form.as_written(next(unescaped)) if isinstance(form, Unescaped) else next(plain if form is None else split)
            for form in forms
        ]

    def _form(self, text: str, field: str) -> list[Piece] | Unescaped | None:
        """Return a text's pieces, or else the text without its escapes, or None if it is plain."""
        if items := structure.items(text, field, self._field_of):
            return items
        if has_escapes(text):
            return Unescaped(text)
        return paragraphs if len(paragraphs := structure.paragraphs(text, field)) > 1 else None

    def _detect_in(self, texts: list[tuple[list[Piece], KnownValues]], depth: int) -> list[Detection]:
        def detect(requests: Sequence[Request]) -> list[Detection]:
            return self.detect(requests, depth + 1)

        requests = [[Request(piece.text, piece.field) for piece in pieces] for pieces, _ in texts]
        detected = self._pieces.get_all({request for own in requests for request in own}, detect)
        for (_, known), own in zip(texts, requests, strict=True):
            if known is not NOTHING_KNOWN:
                relevant = [known.within(request.text, request.field, detected[request]) for request in own]
                own[:] = [r._replace(known=its) if any(its) else r for r, its in zip(own, relevant, strict=True)]
                detected |= self._pieces.get_all(set(own) - detected.keys(), detect)
        return [
            joined(_placed(pieces, [detected[request] for request in own]))
            for (pieces, _), own in zip(texts, requests, strict=True)
        ]

    def _detect_plain(self, requests: Sequence[Request]) -> list[Detection]:
        unsettled, by_field = [], []
        for request in map(_tidied, requests):
            by_field.append((request, found := _found_by_field(request.text, request.field)))
            if found is None:
                unsettled.append(request)
        by_engine, detections = iter(self._engine.find(unsettled)), []
        for (text, field, known), found in by_field:
            findings, doubtful = found or next(by_engine)
            if known.values and found is None:
                findings = [*findings, *_recurrences(text, known)]
            if field == TEAM_NAME:
                findings = list(filter(_is_sure, findings))
            settled = tuple(self._settled(text, findings)) if findings else ()
            detections.append(Detection(settled, frozenset(doubtful)) if settled or doubtful else NOTHING)
        return detections

    def _settled(self, text: str, findings: Sequence[PiiMatch]) -> Iterator[PiiMatch]:
        """Drop what is allowed or is a placeholder already. Of two that overlap, the first keeps the overlap."""
        placeholders = [PiiMatch(*found.span(), "", "") for found in PLACEHOLDER.finditer(text)] if "<" in text else []
        done = kept_until = 0
        for finding in sorted(
            [*findings, *placeholders], key=lambda f: (f.start, -f.end, RANKS.get(f.type, -1), f.type)
        ):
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


def _placed(pieces: list[Piece], detections: list[Detection]) -> list[tuple[int, Detection]]:
    """Return each piece's offset and detection, where there is one. A bare number is replaced whole, and quoted."""
    return [
        (start, Detection((found.findings[0]._replace(start=0, end=len(text), quote='"'),)))
        if is_number and found.findings
        else (start, found)
        for (start, text, _, is_number), found in zip(pieces, detections, strict=True)
        if found is not NOTHING
    ]


def _tidied(request: Request) -> Request:
    text, field, known = request
    if field in (TEAM_NAME, THING) and (text.count(" ") > MOST_SPACES_IN_A_NAME or "\n" in text):
        return _tidied(Request(text, TEXT, known))
    return request if text.isascii() else Request(ODD_HYPHEN.sub("-", ODD_SPACE.sub(" ", text)), field, known)


def _found_by_field(text: str, field: str) -> Found | None:
    """Return what a value's field settles by itself, or None if the value must be read."""
    if field in (TEXT, LABEL):
        return None
    if field == REFERENCE and text.isdigit():
        return NOTHING_FOUND
    if not (type_ := type_of_whole(value := text.strip(), field)):
        return None
    start = text.index(value)
    return Found([PiiMatch(start, start + len(value), type_, value)], NOTHING.doubtful)


def _is_sure(finding: PiiMatch) -> bool:
    """Return whether a finding could be nothing else. A version can look like an IP address, or like a phone."""
    if finding.type == "PHONE":
        return finding.value.startswith("+")
    return finding.type not in ("PERSON", "ADDRESS", "IP_ADDRESS", "DATE_OF_BIRTH")


def _recurrences(text: str, known: KnownValues) -> Iterator[PiiMatch]:
    for value, type_ in known.values:
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            if not any(edge.isalnum() and edge < "\u0e00" for edge in (text[start - 1 : start], text[end : end + 1])):
                yield PiiMatch(start, end, type_, value)
            start = text.find(value, end)
