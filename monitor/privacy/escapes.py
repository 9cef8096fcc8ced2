"""Undoes escapes and unusual Unicode forms, which would hide a name, and keeps the way back to the text as written."""

import re
import unicodedata
from bisect import bisect_right

from monitor.privacy.findings import Detection, PiiMatch

ESCAPE = r"""\\u[0-9a-fA-F]{4}|\\[\\"'/nrt]|%[2-7][0-9A-F]|%[CDcd][0-9A-Fa-f]%[89ABab][0-9A-Fa-f]"""
INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufe00-\ufe0f\u20e3"
ACCENTS = "\u0300-\u036f"
# Ligatures, circled, full-width and mathematical letters and digits, and the digits of Arabic and Devanagari.
VARIANTS = "\ufb00-\ufb06\u24b6-\u24e9\uff01-\uff5e\U0001d400-\U0001d7ff\u0660-\u0669\u06f0-\u06f9\u0966-\u096f"
ASCII_ESCAPE = re.compile(ESCAPE)
UNUSUAL = re.compile(f"[{INVISIBLE}{ACCENTS}{VARIANTS}]")
ANY_ESCAPE = re.compile(rf"({ESCAPE})|[^\W\d_][{ACCENTS}]{{1,8}}|{UNUSUAL.pattern}")
LEFT_OVER = re.compile(f"[{INVISIBLE}{ACCENTS}]")
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def has_escapes(text: str) -> bool:
    """Return whether `Unescaped` would change a text."""
    return bool(
        (("\\" in text or "%" in text) and ASCII_ESCAPE.search(text)) or (not text.isascii() and UNUSUAL.search(text))
    )


def _unescaped(escape: str) -> str:
    if escape[0] == "%":
        return bytes.fromhex(escape.replace("%", "")).decode(errors="replace")
    return chr(int(escape[2:], 16)) if escape[1] == "u" else CONTROLS.get(escape[1], escape[1])


def _plain_form(written: str) -> str:
    """Compose a letter with its accents, and drop those that only mark stress."""
    if (digit := unicodedata.decimal(written[0], None)) is not None:
        return str(digit)
    if written[0] >= "\u0400":  # With an acute or a grave, some Cyrillic letters compose to Macedonian ones.
        written = written.replace("\u0301", "").replace("\u0300", "")
    plain = LEFT_OVER.sub("", unicodedata.normalize("NFKC", written))
    return "\ufffd" if UNUSUAL.search(plain) else plain  # An unassigned code point has no plain form.


class Unescaped:
    """A text with one level of escapes undone, in Unicode's composed form."""

    def __init__(self, written: str) -> None:
        # From each of these offsets in `text` on, the written text is so many characters ahead.
        self._offsets, self._ahead = [0], [0]
        self.text = ANY_ESCAPE.sub(self._read, written)

    def _read(self, found: re.Match[str]) -> str:
        plain = _unescaped(found[0]) if found[1] else _plain_form(found[0])
        self._ahead.append(self._ahead[-1] + len(found[0]) - len(plain))
        self._offsets.append(found.end() - self._ahead[-1])
        return plain

    def as_written(self, detection: Detection) -> Detection:
        """Move what was found in `text` to its place in the written text."""
        findings = (
            PiiMatch(self._place(start), self._place(end), type_, value, re.sub(r'[\\"]', r"\\\g<0>", quote))
            for start, end, type_, value, quote in detection.findings
        )
        return Detection(tuple(findings), detection.doubtful) if detection.findings else detection

    def _place(self, offset: int) -> int:
        return offset + self._ahead[bisect_right(self._offsets, offset) - 1]
