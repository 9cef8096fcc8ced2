"""People's names, and their handles in messengers."""

from collections.abc import Iterator

from monitor.privacy.recognizers.base import GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

HANDLE = pattern(r"""(?:\b(?:telegram|tg|insta|instagram|handle|username|телег\w+|тг|[иі]нст\w+
    |н[иі]к\w{0,4})\b[^@\n.]{0,16}(?<!\w)@
    |\bt\.me/)(\w[\w.]{2,30}\w)""")

FIELD = pattern(
    r"""(?:first|last|middle|given|family|full)_?name(?:: |=|>)([^\W\d_][\w'’-]{1,30}+(?-i: [A-ZА-ЯІЇЄ][\w'’-]+){0,2})
        (?![(.\[]\w)"""
)
NOT_A_NAME = pattern(r"str|string|none|null|optional|text|varchar|required|\w*name\w*|\w+_\w+")


def find(reading: TokenizedText) -> Iterator[Span]:
    """The classifier has already read the text: its finding something is the gate."""
    yield from reading.names
    if "PERSON" in reading.cues:
        yield from (found.span(1) for found in FIELD.finditer(reading.text) if not NOT_A_NAME.fullmatch(found[1]))
        yield from (found.span(1) for found in HANDLE.finditer(reading.text))


PERSONS = GatedRecognizer(
    "PERSON",
    find,
    gate=lambda reading: reading.names or "PERSON" in reading.cues,
    cue=r"""(?:first|last|middle|given|family|full)_?name|t\.me|telegram|tg|insta|instagram|handle|username|телег\w+|тг
        |[иі]нст\w+|н[иі]к\w{0,4}""",
)
