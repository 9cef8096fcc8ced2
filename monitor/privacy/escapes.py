"""Reads the escapes of JSON and of URLs, which would hide a name, and keeps the way back to the text as written."""

import re
from bisect import bisect_right

from monitor.privacy.findings import Detection, PiiMatch

ESCAPE = re.compile(
    r"""\\u[0-9a-fA-F]{4}|\\[\\"'/nrt]|%[2-7][0-9A-F]|%[CDcd][0-9A-Fa-f]%[89ABab][0-9A-Fa-f]"""
    "|[\u00ad\u0301\u200b-\u200f\u202a-\u202e\u2060\ufeff]"  # Invisible marks, and stress accents.
)
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Unescaped:
    def __init__(self, written: str) -> None:
        # From each of these offsets in `text` on, the written text is so many characters ahead.
        self._offsets, self._ahead = [0], [0]
        self.text = ESCAPE.sub(self._read, written)

    def _read(self, found: re.Match[str]) -> str:
        escape = found[0]
        if escape[0] == "%":
            character = bytes.fromhex(escape.replace("%", "")).decode(errors="replace")
        elif escape[0] == "\\":
            character = chr(int(escape[2:], 16)) if escape[1] == "u" else CONTROLS.get(escape[1], escape[1])
        else:
            character = ""
        self._ahead.append(self._ahead[-1] + len(escape) - len(character))
        self._offsets.append(found.end() - self._ahead[-1])
        return character

    def as_written(self, detection: Detection) -> Detection:
        """Move what was found in `text` to its place in the written text."""
        findings = (
            PiiMatch(self._place(start), self._place(end), type_, value, re.sub(r'[\\"]', r"\\\g<0>", quote))
            for start, end, type_, value, quote in detection.findings
        )
        return Detection(tuple(findings), detection.doubtful) if detection.findings else detection

    def _place(self, offset: int) -> int:
        return offset + self._ahead[bisect_right(self._offsets, offset) - 1]
