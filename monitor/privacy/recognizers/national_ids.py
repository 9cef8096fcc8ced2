"""Tax, insurance, passport and driving licence numbers of the US, the UK, Russia and Ukraine."""

import re
from collections.abc import Iterator

from stdnum.ru import inn

from monitor.privacy.recognizers import number_context
from monitor.privacy.recognizers.base import LONG_NUMBER, GatedRecognizer, TokenizedText, digits_of, pattern
from monitor.privacy.tokens import Span

TELLING_SHAPE = re.compile(
    r"""(?<![\w-])(?<!\d[ .])(?:
        \d{3}(?P<gap>[ -])\d\d(?P=gap)\d{4}                 # US social security
        |(?i:[a-z]{2}\ ?\d\d\ ?\d\d\ ?\d\d[a-d])|[A-Z]{2}\ ?\d\d\ ?\d\d\ ?\d\d\ [A-D]   # UK national insurance
        |\d{3}-\d{3}-\d{3}[ -]\d\d                          # Russian SNILS
        |\d\d\ ?\d\d\ (?:№\ ?)?\d{6}                        # Russian passport
        |(?!НП|ТТ|ЕН|РФ|ЗК)[А-ЯІЇЄ]{2}\ ?(?:№\ ?)?\d{6}     # Ukrainian passport
        |(?:19|20)\d{6}-\d{5}                               # Ukrainian demographic register
        |(?P<tax>\d{12})                                    # Russian tax number, if its checksum holds
    )(?![\w-]|[ .]\d{3})""",
    re.VERBOSE,
)
SERIES = (
    r"(?!(?:is|as|no|nr|id|my|ni|ssn|tin|utr|nhs|inn|ipn|на|це|по|за|рф|инн|[іи]пн|інн|код|омс|мо[йя]|мій|це|это)\b)"
)
LABELLED = pattern(rf"""(?<![\w-])(?:
    [a-z]{{5}}\d{{6}}[a-z\d]{{5}}
    |[a-z]{{2}} ?\d\d ?\d\d ?\d\d ?[a-d]
    |(?:{SERIES}[^\W\d_]{{1,3}}|\d\d ?\d\d),? ?(?:№|номер|n|no\.?|number):? ?\d{{6,7}}
    |(?:{SERIES}[^\W\d_]{{2,3}}[ -]?|[a-z])?\d(?:[ .-]?\d){{5,15}}
)(?!\w)""")
RUN_IN = pattern(r"\b(?:инн|[іи]пн|інн|снилс|ssn)(\d{9,12})\b")
SERIES_AND_NUMBER = pattern(r"\bсер[иі]я:? ?((?:\d\d ?\d\d|[^\W\d_]{2}),? ?(?:№|номер)?:? ?\d{6})\b")
DATE = re.compile(r"(?:\w+ )?(?:\d\d?[.-]\d\d?[.-](?:19|20)?\d\d|\d{4}-\d\d-\d\d)")


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each number that its shape or its label shows to be a document's."""
    text = reading.text
    for found in TELLING_SHAPE.finditer(text):
        is_sound = not found["tax"] or inn.is_valid(found[0])
        if is_sound and number_context.label_of(text, *found.span()) not in (
            number_context.REFERENCE,
            number_context.PHONE,
        ):
            yield found.span()
    for found in LABELLED.finditer(text):
        is_long = len(digits_of(found[0])) > 6 or not found[0][0].isdigit()
        if (
            is_long
            and not DATE.fullmatch(found[0])
            and number_context.label_of(text, *found.span()) == number_context.DOCUMENT
        ):
            yield found.span()
    for shape in (RUN_IN, SERIES_AND_NUMBER):
        yield from (found.span(1) for found in shape.finditer(text))


NATIONAL_IDS = GatedRecognizer("NATIONAL_ID", find, gate=lambda reading: LONG_NUMBER in reading.cues)
