"""People's names, and their handles in messengers."""

from collections.abc import Iterator

from monitor.privacy.names.handles import has_name
from monitor.privacy.recognizers.base import GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

HANDLE = pattern(r"""(?:\b(?:telegram|tg|insta|instagram|handle|username|телег\w+|тг|[иі]нст\w+
    |н[иі]к\w{0,4})\b[^@\n.]{0,16}(?<!\w)@
    |\bt\.me/)(\w[\w.]{2,30}\w)""")

# «my username is darkwolf_99», but not «the username is wrong» or `username = form.name`.
STATED_USERNAME = pattern(r"""\b(?:user ?name|nick ?name|gamertag|(?:my|his|her) (?:login|handle|nick)
    |лог[иі]н|н[иі]к(?:нейм)?)
    (?: is|:| [-—])? ["'`]?((?=[\w.]*[^\W\d_]{3})[^\W\d]\w*(?:[_\d]|\.(?=\w*\d))\w*)(?![\w(@]|\.\w)""")
MENTION = pattern(r"(?<![\w@.])@(\w[\w.-]{2,30}\w)(?![\w/(@-])")
# Decorators and packages' scopes also follow an @, but do not end in a number.
NUMBERED = pattern(r"[^\W\d]{3,}[_-]?\d+")

FIELD = pattern(
    r"""(?:first|last|middle|given|family|full)_?name(?:: |=|>)([^\W\d_][\w'’-]{1,30}+(?-i: [A-ZА-ЯІЇЄ][\w'’-]+){0,2})
        (?![(.\[]\w)"""
)
NOT_A_NAME = pattern(r"str|string|none|null|optional|text|varchar|required|\w*name\w*|\w+_\w+")


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield the names that the classifier has already found, and those that a label or an @ gives away."""
    yield from reading.names
    if "PERSON" in reading.cues:
        yield from (found.span(1) for found in FIELD.finditer(reading.text) if not NOT_A_NAME.fullmatch(found[1]))
        for shape in (HANDLE, STATED_USERNAME):
            yield from (found.span(1) for found in shape.finditer(reading.text))
        for found in MENTION.finditer(reading.text):
            if NUMBERED.fullmatch(found[1]) or has_name(found[1]):
                yield found.span(1)


PERSONS = GatedRecognizer(
    "PERSON",
    find,
    gate=lambda reading: reading.names or "PERSON" in reading.cues,
    cue=r"""(?:first|last|middle|given|family|full)_?name|t\.me|telegram|tg|insta|instagram|handle|username|телег\w+|тг
        |[иі]нст\w+|н[иі]к\w{0,4}|@|nick(?:name)?|gamertag|login|лог[иі]н""",
)
