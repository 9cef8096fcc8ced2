"""E-mail addresses, also when mistyped or spelt out."""

import re
from collections.abc import Iterator

from monitor.privacy.recognizers.base import GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

PROVIDER = r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|proton(?:mail)?|aol|yandex|rambler|mail|ukr|bk|inbox)"
SUFFIX = r"(?:com|net|org|edu|gov|io|co|uk|ua|ru|de|me|ca|info)"
DOT = r"(?: ?[(\[](?:dot|\.)[)\]] ?| (?:dot|точка|крапка) )"
AT = r"(?: ?[(\[](?:at|@|собака)[)\]] ?| (?:собака|собачка|равлик) )"
MAILBOX = r"(?<![\w.+-])[.+-]{0,4}(\w[\w.+%'-]{0,63}+"

WRITTEN = pattern(rf"""{MAILBOX}(?:
    @(?:[\w-]{{1,63}}\.){{1,8}}[^\W\d_]{{2,24}}
    | ?@ ?(?:{PROVIDER}(?: ?[., ] ?{SUFFIX}){{1,2}}|[\w-]{{2,63}}(?:\.{SUFFIX}){{1,2}})\b
    |@{PROVIDER}(?:com)?\b))""")
SPELT = pattern(rf"""{MAILBOX}(?:(?:{DOT}| underscore )\w{{1,32}}){{0,3}}(?:
    {AT}[\w-]{{1,63}}(?:(?:{DOT}|\.)\w{{2,24}}){{1,3}}
    |(?: at |@)(?:[\w-]{{1,63}}(?:{DOT}\w{{2,24}}){{1,3}}|{PROVIDER}(?:\.{SUFFIX}){{1,2}}\b)))""")
NOT_AN_ADDRESS = pattern(r"git@.*|.*@\dx\.\w+|.*\.(?:png|jpe?g|svg|gif|webp|js|css|json)")
MAY_BE_SPELT = pattern(r"dot|точка|крапка|собач?ка|равлик|at[ )\]]|[(\[][@.]")
SPELT_AT, SPELT_DOT = pattern(f"{AT}| at "), pattern(f"{DOT}|,")


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each e-mail address."""
    for shape in (WRITTEN, SPELT) if MAY_BE_SPELT.search(reading.text) else (WRITTEN,):
        yield from (found.span(1) for found in shape.finditer(reading.text) if not NOT_AN_ADDRESS.fullmatch(found[1]))


def normalise(address: str) -> str:
    """Return an address in lower case, with signs for a spelt-out «at» and «dot»."""
    return re.sub(r"\s", "", SPELT_DOT.sub(".", SPELT_AT.sub("@", address))).lower()


def _gate(reading: TokenizedText) -> bool:
    return "EMAIL" in reading.cues or "(at)" in reading.text or "[at]" in reading.text


EMAILS = GatedRecognizer("EMAIL", find, gate=_gate, cue=rf"@|dot|точка|крапка|собач?ка|равлик|{PROVIDER}\.[a-z.]+")
