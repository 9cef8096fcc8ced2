"""Splits a text into the pieces that are read one by one: the keys and values of any JSON in it, and prose.

It goes by the look of the text, not by parsing, so it also reads JSON that is cut off, quoted in a prompt or printed
by Python, and leaves its layout alone.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from monitor.privacy.escapes import Unescaped
from monitor.privacy.fields import INHERITED, LABEL, TEXT, field_of_name

STRING = r""""(?:[^"\\]++|\\.)*+(?:"|\\?\Z)|'(?:[^'\\\n]++|\\.)*+'(?!\w)"""
VALUE = rf"{STRING}|-?\d++(?=\s*+(?:[,}}\]]|\Z))"
ITEM = re.compile(
    rf"""(?<![\\\w])(?:("(?:[^"\\\n]|\\.){{0,200}}+"|'[^'\\\n]{{0,200}}+')\s*+:\s*+|([A-Za-z_]\w{{0,40}}+)=(?=["']))({VALUE})?
        |(?<=[\[,])\s*+({VALUE})(?=\s*+[,\]])""",
    re.VERBOSE | re.DOTALL,
)
BRACKET = re.compile(r"[][{}]")
KEY = re.compile(r"""["'](\w{1,40})["']\s?:|(\w{1,40})=["'\d]""")
SIBLINGS_WITHIN = 200
HAS_ITEMS = re.compile(r"""["'](?:\s?:|(?<==.)|(?<=\[.))""")
ONLY_SYNTAX = re.compile(r"(?:[\s{}\[\](),:]++|true|false|null|True|False|None|-?\d{1,9}+(?:\.\d++)?(?![ ().-]*\d))*+")
PARAGRAPH_END = re.compile(r"(?<=[.!?])\n\n")
SHORTEST_SPLIT, SHORTEST_PARAGRAPH = 1500, 300


class Piece(NamedTuple):
    """A stretch of a text that is read by itself."""

    start: int
    text: str
    field: str
    is_number: bool = False


def items(text: str, field: str, field_of: Callable[[str], str]) -> list[Piece] | None:
    """Return a text's keys and values, and the prose between them, or None if it has no structure."""
    if not HAS_ITEMS.search(text):
        return None
    # `open_fields` has the field of each list or object that is still open, and `opening` that of the next to open.
    pieces, done, open_fields, opening = [], 0, [field], field
    for found in ITEM.finditer(text):
        for bracket in BRACKET.findall(text, done, found.start()):
            if bracket in "[{":
                open_fields.append(opening)
            elif len(open_fields) > 1:
                open_fields.pop()
                opening = open_fields[-1]
        enclosing = opening = open_fields[-1]
        if not ONLY_SYNTAX.fullmatch(text, done, found.start()):
            pieces.append(Piece(done, text[done : found.start()], TEXT))
        done, (quoted, bare, value, element) = found.end(), found.groups()
        if element:
            value, own = element, enclosing
        else:
            key = bare or quoted[1:-1]
            pieces.append(Piece(found.start() + (not bare), key, LABEL))
            if (own := field_of(Unescaped(key).text if "\\" in key else key)) == INHERITED:
                own = enclosing
            elif key == "name" and value:
                own = field_of_name(value[1:-1], _siblings(text, *found.span()), enclosing)
            if not value:
                opening = own
                continue
        if value[0] in "\"'":
            pieces.append(Piece(done - len(value) + 1, value[1:].removesuffix(value[0]), own))
        else:
            pieces.append(Piece(done - len(value), value, own, is_number=True))
    if not done:
        return None
    return pieces if ONLY_SYNTAX.fullmatch(text, done) else [*pieces, Piece(done, text[done:], TEXT)]


def _siblings(text: str, start: int, end: int) -> set[str]:
    """Return the keys near an item that no brace parts from it."""
    before = re.split("[{}]", text[max(0, start - SIBLINGS_WITHIN) : start])[-1]
    after = re.split("[{}]", text[end : end + SIBLINGS_WITHIN], maxsplit=1)[0]
    return {quoted or bare for quoted, bare in KEY.findall(before + after)}


def paragraphs(text: str, field: str) -> list[Piece]:
    """Split a long text. A prompt differs from the last in a paragraph or two, and the rest need not be read again."""
    if len(text) < SHORTEST_SPLIT:
        return []
    pieces, start = [], 0
    for found in PARAGRAPH_END.finditer(text):
        if found.end() - start >= SHORTEST_PARAGRAPH and found.end() < len(text):
            pieces.append(Piece(start, text[start : found.end()], field))
            start = found.end()
    return [*pieces, Piece(start, text[start:], field)]
