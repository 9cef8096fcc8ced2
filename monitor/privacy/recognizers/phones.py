"""Phone numbers: any in international form, and the national forms of the US, the UK, Russia and Ukraine."""

import re
from collections.abc import Iterator

import phonenumbers

from monitor.privacy.recognizers import number_context
from monitor.privacy.recognizers.base import LONG_NUMBER, GatedRecognizer, TokenizedText, digits_of
from monitor.privacy.tokens import Span

GAP = r"[ ().-]{0,3}"
START = re.compile(r"(?<![\dA-Za-z])(?<!\d[.,:/])(?:\(?\+ ?\(?|\()?\d")
END = r"(?![\dA-Za-z]|[.,:-]\d{1,6}\b)"
INTERNATIONAL = re.compile(rf"\(?\+ ?\(?[1-9](?:{GAP}\d){{7,16}}")
NATIONAL = re.compile(
    rf"""(?:(?:(?:00)?3{GAP}8{GAP}|8{GAP})?\(?0{GAP}[3-9](?:{GAP}\d){{8}}      # Ukraine
        |[78]{GAP}[3489]\d\d(?:{GAP}\d){{7}}                                   # Russia
        |\(?[349]\d\d[ )-]{{1,2}}\d{{3}}[ -]\d\d[ -]\d\d
        |(?:1[ .-]?)?(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]?|[2-9]\d\d[ .-]\d{{3}}[ .-])\d{{4}}  # North America
        |(?:\(?0|(?:00)?44\ ?)[1237]\d(?:{GAP}\d){{8}}                         # United Kingdom
        |00[1-9]\d{{0,2}}[ -]\d(?:{GAP}\d){{6,10}}
    )(?:{END}|(?=x\d))""",
    re.VERBOSE,
)
# Without separators or a label, only these are more often a phone than an order number.
BARE = re.compile(r"(?:(?:00)?38)?0(?:39|44|50|6[3678]|7[357]|89|9[1-9])\d{7}|[78]9\d{9}|(?:0|44)7\d{9}")
LABELLED = re.compile(rf"\(?\d(?:{GAP}\d){{6,13}}(?![\dA-Za-z])")
DATE_OR_DECIMAL = re.compile(
    r"\d{4}[.-]\d\d?[.-]\d\d?\b|\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b|\d+\.\d+$"
    r"|\d\d?\.\d\d ?- ?\d\d?\.\d\d|(?:19|20)\d\d ?- ?(?:19|20)\d\d$"
)
EXTENSION = re.compile(r",? ?(?:x|ext\.?|доб\.?) ?\d{1,5}\b", re.IGNORECASE)
LAST_GROUP = re.compile(r"[ ().-]+\d+$")
REGIONS = {("0", 10): "UA", ("0", 11): "GB", ("8", 11): "RU", ("7", 11): "RU", ("1", 11): "US"}


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each phone number, with its extension."""
    text, done = reading.text, 0
    for first in START.finditer(text):
        if (start := first.start()) >= done and (end := _end_of_phone(text, start)):
            done = extension.end() if (extension := EXTENSION.match(text, end)) else end
            yield start + (text[start] == "(" and ")" not in text[start:end]), done


def _end_of_phone(text: str, start: int) -> int | None:
    if found := INTERNATIONAL.match(text, start):
        if DATE_OR_DECIMAL.match(found[0].lstrip("+ ")) or number_context.QUANTITY.match(text, found.end()):
            return None
        return start + len(_without_what_follows(found[0]))
    if not (found := NATIONAL.match(text, start) or LABELLED.match(text, start)) or DATE_OR_DECIMAL.match(found[0]):
        return None
    label = number_context.label_of(text, start, found.end())
    if label == number_context.PHONE:
        return found.end()
    if (
        found.re is LABELLED
        or label in (number_context.REFERENCE, number_context.DOCUMENT)
        or _is_inside_code(text, start)
    ):
        return None
    return found.end() if not found[0].isdigit() or BARE.fullmatch(found[0]) else None


def _is_inside_code(text: str, start: int) -> bool:
    return bool(re.search(r"(?:\d-|\b[A-Z]{2,4}-|#|\b\d{4} )$", text[max(0, start - 6) : start]))


def _without_what_follows(number: str) -> str:
    """In «+380 67 123 4567 24 hours», the phone is the longest beginning that can be one."""
    shorter = number
    while len(digits_of(shorter)) > 10 and not _is_valid(shorter):
        shorter, cut = LAST_GROUP.subn("", shorter)
        if not cut:
            break
    return shorter if shorter is number or _is_valid(shorter) else number


def _is_valid(number: str) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False


def normalise(phone: str) -> str:
    """Return a number in E.164, taking its country from its form. One of no known form is just its digits."""
    digits = digits_of(EXTENSION.sub("", phone).replace("(0)", ""))
    if "+" in phone:
        return f"+{digits}"
    if digits.startswith("00") or len(digits) == 12:
        return f"+{digits.removeprefix('00')}"
    if len(digits) == 11 and digits.startswith("80") and not digits.startswith("800"):
        return f"+3{digits}"
    if len(digits) == 10 and digits[0] != "0":
        is_russian = digits[0] == "9" and not re.search(r"\d{3}\D+\d{3}\D\d{4}", phone)
        return f"+{7 if is_russian else 1}{digits}"
    if region := REGIONS.get((digits[:1], len(digits))):
        return f"+{phonenumbers.country_code_for_region(region)}{digits[1:]}"
    return digits


PHONES = GatedRecognizer("PHONE", find, gate=lambda reading: LONG_NUMBER in reading.cues)
