"""Names inside identifiers, such as `omar_davis_3817`, where there is no sentence to go by."""

import re
from collections.abc import Iterator
from itertools import pairwise

from monitor.privacy.names.lexicon import ANY_NAME, BRAND, GIVEN, PLACE, RARE_NAME, SURNAME, Entry, fold, load_lexicon
from monitor.privacy.tokens import Span

PIECE = re.compile(r"[A-ZА-ЯЁІЇЄҐ]?[a-zа-яёіїєґ]+|[A-ZА-ЯЁІЇЄҐ]+(?![a-zа-яёіїєґ])")
LONGEST_HANDLE = 120
PLACE_PREFIXES = frozenset(("san", "santa", "los", "las", "sao", "saint"))


def pieces(handle: str) -> Iterator[tuple[re.Match[str], Entry]]:
    lexicon = load_lexicon()
    for piece in PIECE.finditer(handle, 0, LONGEST_HANDLE):
        yield piece, lexicon.get(fold(piece[0])) if len(piece[0]) > 2 else Entry()


def is_plainly_given(entry: Entry) -> bool:
    """A given name that is well known, and is not also a word or a brand."""
    known = entry.capitals >= 6 or (not entry.capitals and not entry.is_ordinary)
    return known and entry.lists & (GIVEN | BRAND) == GIVEN


def is_plainly_name(word: str) -> bool:
    entry = load_lexicon().get(fold(word))
    return len(word) > 3 and is_plainly_given(entry) and not entry.lists & PLACE


def names_in_handle(handle: str) -> list[Span]:
    """A given name and a surname side by side, in either order."""
    spans = []
    for (left, first), (right, second) in pairwise(pieces(handle)):
        if right.start() - left.end() <= 1 and left[0].lower() not in PLACE_PREFIXES:
            is_short_surname = right[0].lower() in ("li", "wu", "ng", "xu")
            if (is_plainly_given(first) and (_may_be_surname(second) or is_short_surname)) or (
                is_plainly_given(second) and first.lists & ANY_NAME and not first.is_ordinary
            ):
                spans.append((left.start(), right.end()))
    return spans


def _may_be_surname(entry: Entry) -> bool:
    if entry.is_ordinary:
        return bool(entry.lists & SURNAME and entry.capitals != 1) or bool(
            entry.lists & (SURNAME | RARE_NAME) and entry.frequency < 8
        )
    return bool(entry.lists & ANY_NAME)
