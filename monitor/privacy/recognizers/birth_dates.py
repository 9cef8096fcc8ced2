"""Dates that the words around them show to be dates of birth. Other dates stay: judges need them."""

import re
from collections.abc import Iterator

from monitor.privacy.recognizers.base import DIGITS, GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

MONTHS = (
    "jan|янв|січ",
    "feb|фев|лют",
    "mar|мар|бер",
    "apr|апр|кві",
    "may|ма[йя]|тра",
    "jun|июн|чер",
    "jul|июл|лип",
    "aug|авг|сер",
    "sep|сен|вер",
    "oct|окт|жов",
    "nov|ноя|лис",
    "dec|дек|гру",
)
MONTH = rf"""(?:{"|".join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember
    |(?:ар|рал|ел|тябр|ябр|бр|абр|)[ьяе]|т[ае]?|уст[ае]?|(?:ез|[твп]|с|)(?:ня|ні|ень)|есня|есні|дня|дні|день|ого|ий|ому
    |топад[аі]?)?\b"""
ORDINAL = r"""(?:(?:twenty|thirty|двадцать|тридцать|двадцять|тридцять)[ -])?
    (?:first|second|third|[a-z]{3,9}th|[а-яії']{3,14}(?:ого|ьего|ое|ье|те|ге|ше))"""
DAY = rf"(?:[0-3]?\d(?:st|nd|rd|th|-?го|-?е)?|{ORDINAL})"
YEAR = r"(?:(?:19|20)\d\d|'?\d\d(?![:.]\d))(?!\d)"
DATE = pattern(rf"""(?<![\w./])(?:
    (?P<numeric>[0-3]?\d(?P<gap>[./ -]) ?[0-3]?\d(?P=gap) ?{YEAR}|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?(?!\d)
    |[0-3]\d[0-3]\d(?:19|20)\d\d\b)
    |{DAY}[ -]?(?:of )?{MONTH}(?:\.?,?[ -]?{YEAR})?
    |{MONTH}\.? (?:the )?{DAY}\b(?:,? {YEAR})?
    |(?:{MONTH},? (?:of )?)?(?:19|20)\d\d(?![\d-])
    |[0-3]?\d[./][0-3]?\d(?![\d.]\d)
)""")
BIRTH = pattern(r"""\b(?:born|birth\w*|b-?day|dob|d\.o\.b|d/o/b|рожд\w+|родил\w+|народж\w+|народи[вл]\w+|уродж\w+|днюх\w
    |д\.? ?р|д\.? ?н|д/[рн]|rozhd\w+|rodil\w+|narod[zy]\w+)\b""")
BIRTH_AFTER = pattern(r""" ?(?:(?:г|р|года?|рок[уі]|рік)\.? ?(?:р\b|н\b|рожд|народж)
    |\W{1,4}(?:(?:is|это|це) )?(?:(?:my|his|her|мо[йяеё]|мій) )?
    (?:dob|birthday|date of birth|(?:дата|день) (?:рожд|народж))(?!\w*:))""")
FILLER = pattern(r"""(?:\W|\b(?:is|was|on|in|the|date|it's|its|be|should|as|to|my|в|у|я|он|она|він|вона|меня|мене|не[её]
    |него|неї|нього
    |мо[йяеё]|мій|это|це|был\w?|бу\w\w?|на)\b)*""")
WHOLE_YEAR = re.compile(r"(?:19|20)\d\d")
OLD_YEAR = re.compile(r"19\d\d|200\d")
SHORT_YEAR = re.compile(r"[./ '-](?:[4-9]\d|0\d)$")
REACH = 50
# A full date this old beside a name, or sent alone, is taken as a birth date. A later one needs a word that says so.
ADULT_YEARS = range(1925, 2009)
LATEST_LOOSE_YEAR = 2022


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each date that a word near it, or a name before it, shows to be a date of birth."""
    text, name_ends = reading.text, {end for _, end in reading.names}
    for found in DATE.finditer(text):
        start, end = found.span()
        whole = WHOLE_YEAR.search(found[0])
        year = int(whole[0]) if whole else 1990 if len(found[0]) > 7 and SHORT_YEAR.search(found[0]) else None
        is_full = len(re.findall(r"\d+|[^\W\d]{3,}", found[0])) >= 3
        if cues := list(BIRTH.finditer(text, max(0, start - REACH), start)):
            is_loose_enough = is_full and year and year <= LATEST_LOOSE_YEAR
            if is_loose_enough or FILLER.fullmatch(text, cues[-1].end(), start):
                yield start, end
                continue
        is_alone = len(text.strip(" .\n")) == end - start
        is_beside_name = not name_ends.isdisjoint(range(start - 3, start))
        if BIRTH_AFTER.match(text, end) or (is_full and year in ADULT_YEARS and (is_alone or is_beside_name)):
            yield start, end


def normalise(date: str) -> str:
    """Return the date's numbers in rising order, which is the same whichever of day and month is written first."""
    numbers = [int(number) for number in re.findall(r"\d{1,4}", date)]
    numbers += [number for number, month in enumerate(MONTHS, 1) if re.search(rf"\b(?:{month})", date.lower())]
    return "-".join(map(str, sorted(numbers)))


def _gate(reading: TokenizedText) -> object:
    return "DATE_OF_BIRTH" in reading.cues or (
        (reading.names or len(reading.text) < 24) and DIGITS in reading.cues and OLD_YEAR.search(reading.text)
    )


BIRTH_DATES = GatedRecognizer(
    "DATE_OF_BIRTH",
    find,
    gate=_gate,
    cue=r"""born|birth\w*|b-?day|dob|[doдрн]|др|дн|\d*гр|\d*рн
        |(?:рожд|родил|народж|народи|уродж|днюх|rozhd|rodil|narod)\w+""",
)
