"""Splits text into words and signs, once, for every recognizer."""

import re
from dataclasses import dataclass

WITHHELD = "<WITHHELD>"
PLACEHOLDER = re.compile(rf"<[A-Z][A-Z0-9_]{{0,40}}_[0-9a-f]{{4}}>|{WITHHELD}")
# `max_tokens`, `os.system` and `O'Neil` are each one token; a possessive `'s` is not part of its word.
TOKEN = re.compile(
    rf"\w++(?:(?:-|['’](?![sS]\b)|(?<=[a-z0-9])\.(?=[a-z]{{2}}))\w++)*+|{PLACEHOLDER.pattern}|[^\w \t\r]"
)
# Chinese, Japanese, Korean and Thai letters run up against an address or a number without a space.
UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
HAS_UNSPACED = re.compile(UNSPACED)
CHANGE_OF_SCRIPT = re.compile(f"{UNSPACED}(?:(?=[+\\dA-Za-z\u00c0-\u052f])|(?<=[\\dA-Za-z\u00c0-\u052f].))")

Span = tuple[int, int]


@dataclass(slots=True)
class Tokens:
    """A text and its tokens."""

    text: str
    """As long as the text as written, but with a semicolon for each unspaced letter that touches another script."""
    words: list[str]
    _starts: list[int]

    @classmethod
    def of(cls, text: str) -> "Tokens":
        """Split a text."""
        if not text.isascii() and HAS_UNSPACED.search(text):
            text = CHANGE_OF_SCRIPT.sub(";", text)
        return cls(text, TOKEN.findall(text), [])

    def span(self, index: int) -> Span:
        """Return a token's offsets. They are worked out only when asked for, since most texts hold nothing."""
        if not self._starts:
            self._starts = list(map(re.Match.start, TOKEN.finditer(self.text)))
        return self._starts[index], self._starts[index] + len(self.words[index])
