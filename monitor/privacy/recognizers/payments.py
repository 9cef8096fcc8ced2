"""Payment cards and bank accounts."""

import re
from collections.abc import Iterator
from functools import cache

from stdnum import iban, luhn, numdb

from monitor.privacy.recognizers import number_context
from monitor.privacy.recognizers.base import DIGITS, LONG_NUMBER, GatedRecognizer, TokenizedText, digits_of
from monitor.privacy.tokens import Span

CARD = re.compile(
    r"""(?<![\dA-Za-z])(?<!\d[.-])(?<![\da-f]{4}-)(?=(
        \d{4}(?:[\s./_|*,–—-]{1,3}\d{4}){3}|\d{4}[\s./-]{1,2}\d{6}[\s./-]{1,2}\d{4,5}
        |\d{4}(?:[ -]\d{4}){2}[ -]\d{1,3}|\d{12,19}
        |\d{4}(?:\ ?\d{4}){3}
    )(?![\dA-Za-z]|-\w{4}|\.\d))""",
    re.VERBOSE,
)
# Four numbers with these between them may well be a list or a path, so they must pass the checksum.
UNUSUAL_GAP = re.compile(r"[^\d .-]")
ISSUED = re.compile(
    r"(?:2[2-7]|[3-6]\d|8[16]|9[178])\d{14}|3[47]\d{13}|3[068]\d{12}|4\d{12}|(?:4\d|5[0678]|6\d|22)\d{16,17}"
)
IBAN_START = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{2} ?\d\d(?=(?:[ -]?[A-Za-z\d]){11})")
TWO_LETTER_WORDS = ("IS", "AT", "BE", "BY", "DO", "IT", "ME", "NO", "SO")
IBAN_DIGITS = re.compile(r"(?: ?[A-Za-z]{4})?(?:[ -]?\d){11,30}(?!\w)")
ACCOUNT = re.compile(
    r"(?<![\w-])(?!\d{4}-\d\d-\d\d\b|\d\d-\d\d-\d{4}\b)(?:\d(?:[ -]?\d){6,19}|\d\d-\d\d-\d\d)(?![\w-])"
)
RUSSIAN_ACCOUNT = re.compile(r"4(?:08|23)\d\d(?:810|840|978)\d{12}")


def find_cards(reading: TokenizedText) -> Iterator[Span]:
    """Yield each payment card's number."""
    done = 0
    for found in CARD.finditer(reading.text):
        start, end = found.span(1)
        if start >= done and _is_card(found[1], number_context.label_of(reading.text, start, end)):
            yield start, (done := end)


def _is_card(written: str, label: str | None) -> bool:
    digits = digits_of(written)
    if label == number_context.CARD and "," not in written:
        return True
    if not ISSUED.fullmatch(digits):
        return False
    if digits == written or UNUSUAL_GAP.search(written):
        return label != number_context.REFERENCE and luhn.is_valid(digits)
    # A card with one digit mistyped is still somebody's card.
    return bool(luhn.is_valid(digits)) or (label != number_context.REFERENCE and len(digits) in (15, 16))


def find_accounts(reading: TokenizedText) -> Iterator[Span]:
    """Yield each IBAN, and each number that is labelled as an account's."""
    text = reading.text
    for start in IBAN_START.finditer(text):
        if end := _end_of_iban(text, start):
            yield start.start(), end
    for found in ACCOUNT.finditer(text):
        if RUSSIAN_ACCOUNT.fullmatch(digits_of(found[0])) or (
            "IBAN" in reading.cues and number_context.label_of(text, *found.span()) == number_context.BANK
        ):
            yield found.span()


def _end_of_iban(text: str, start: re.Match[str]) -> int | None:
    if not (shape := _rest_of_iban(start[0][:2].upper())):
        return None
    # «is 2223 0011 2233 4456» begins like an Icelandic IBAN, so such a word needs a whole, valid one.
    if start[0][2] == " " and (not start[0][:2].isupper() or start[0][:2] in TWO_LETTER_WORDS):
        rest = shape.match(text, start.end())
        return rest.end() if rest and iban.is_valid(text[start.start() : rest.end()]) else None
    rest = shape.match(text, start.end())
    if rest and iban.is_valid(text[start.start() : rest.end()], check_country=False):
        return rest.end()
    # A mistyped one has no checksum to tell it from a hexadecimal id or a parcel's number.
    if rest := IBAN_DIGITS.match(text, start.end()):
        label = number_context.label_of(text, start.start(), rest.end())
        if label == number_context.BANK or (label != number_context.REFERENCE and len(digits_of(rest[0])) >= 14):
            return rest.end()
    return None


@cache
def _rest_of_iban(country: str) -> re.Pattern[str] | None:
    """What follows the check digits, at the length that the country's registry entry gives."""
    _, facts = numdb.get("iban").info(country)[0]
    length = sum(map(int, re.findall(r"\d+", facts.get("bban", ""))))
    return re.compile(rf"(?:[ -]?[A-Za-z\d]){{{length}}}(?![A-Za-z\d])") if length else None


def _may_hold_account(reading: TokenizedText) -> bool:
    return LONG_NUMBER in reading.cues or ("IBAN" in reading.cues and DIGITS in reading.cues)


CARDS = GatedRecognizer("CREDIT_CARD", find_cards, gate=lambda reading: LONG_NUMBER in reading.cues)
IBANS = GatedRecognizer(
    "IBAN",
    find_accounts,
    gate=_may_hold_account,
    cue=r"""[a-z]{2}\d\d(?:\w{11,})?|iban|(?:і|и|ай)бан|bank|checking|savings|routing|sort|р|acc(?:oun)?t\w*|acc
        |(?:расч|розрах|рекв|банк|раху|сч[её])\w+""",
)
