"""The part of a turn's text that a row of the list shows, with the searched words marked."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from monitor.store.search import matcher
from monitor.web.pages.formats import shown

LENGTH = 240
SCANNED = 5000
"""How far into a text a match is looked for, which bounds the work for a page of long answers."""
SHOWN_BEFORE_A_MATCH = 16
"""In characters. A row is narrow, so a later match is brought forward."""
# A placeholder is taken whole, so that a mark never splits one.
TOKEN = re.compile(r"(?P<placeholder><[A-Z][A-Z_]{1,40}(?:_[0-9a-f]{4,8})?>)|[^\W_]+(?:['\u2019\u02bc][^\W_]+)*")


class SearchExcerpts:
    """Writes excerpts for the searches of one list. With no search, an excerpt is the text's beginning."""

    def __init__(self, searches: Sequence[str]) -> None:
        self._is_match = matcher(" ".join(searches)) if searches else None

    def of(self, text: str) -> Markup:
        """Return the text from just before its first match, escaped, with each match in `<mark>`."""
        first = self._next_match(text, 0, SCANNED)
        start = position = _start_before(text, first.start()) if first else 0
        pieces = [Markup("…")] if start else []
        while match := self._next_match(text, position, start + LENGTH):
            pieces += [shown(text[position : match.start()]), Markup("<mark>{}</mark>").format(match[0])]
            position = match.end()
        return Markup("").join([*pieces, shown(text[position : start + LENGTH])])

    def _next_match(self, text: str, start: int, end: int) -> re.Match[str] | None:
        if not self._is_match:
            return None
        words = (token for token in TOKEN.finditer(text, start, end) if not token["placeholder"])
        return next((word for word in words if self._is_match(word[0])), None)


def _start_before(text: str, position: int) -> int:
    """Return the start of a word shortly before `position`, or 0 if that is near."""
    if position <= SHOWN_BEFORE_A_MATCH:
        return 0
    space = text.find(" ", position - SHOWN_BEFORE_A_MATCH, position)
    return position if space < 0 else space + 1
