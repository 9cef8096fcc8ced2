"""Splits text into words and signs, once, for every recognizer."""

import re
from dataclasses import dataclass

WITHHELD = "<WITHHELD>"
PLACEHOLDER = re.compile(rf"<[A-Z][A-Z0-9_]{{0,40}}_[0-9a-f]{{4}}>|{WITHHELD}")
# `max_tokens`, `os.system` and `O'Neil` are each one token; a possessive `'s` is not part of its word.
TOKEN = re.compile(
    rf"\w++(?:(?:-|['’](?![sS]\b)|(?<=[a-z0-9])\.(?=[a-z]{{2}}))\w++)*+|{PLACEHOLDER.pattern}|[^\w \t\r]"
)

Span = tuple[int, int]


@dataclass(slots=True)
class Tokens:
    text: str
    words: list[str]
    _starts: list[int]

    @classmethod
    def of(cls, text: str) -> "Tokens":
        return cls(text, TOKEN.findall(text), [])

    def span(self, index: int) -> Span:
        """Offsets are worked out only when asked for: most texts hold nothing."""
        if not self._starts:
            self._starts = list(map(re.Match.start, TOKEN.finditer(self.text)))
        return self._starts[index], self._starts[index] + len(self.words[index])
