"""Presidio recognizers for identifiers that have a shape."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import phonenumbers
from presidio_analyzer import EntityRecognizer, RecognizerResult
from stdnum import iban, luhn

Finder = Callable[[str], Iterator[tuple[int, int]]]

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")
IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]){11,30}\b")
PHONE = re.compile(r"(?<![\w.-])(?:\+|\()?\d[\d ().-]{7,18}\d(?![\w-])")


def emails(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in EMAIL.finditer(text))


def cards(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in CARD.finditer(text) if luhn.is_valid(re.sub(r"\D", "", match[0])))


def ibans(text: str) -> Iterator[tuple[int, int]]:
    for match in IBAN.finditer(text):
        candidate = match[0]
        while len(candidate) >= 15 and not iban.is_valid(candidate, check_country=False):
            candidate = candidate.rpartition(" ")[0]
        if len(candidate) >= 15:
            yield match.start(), match.start() + len(candidate)


def phones(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in PHONE.finditer(text) if international(match[0]))


def international(phone: str) -> str | None:
    """The number in E.164. Bare digits must look Ukrainian or Russian, since they are more often an order number."""
    for region in ("UA", "RU", "US", "GB") if not phone.isdigit() else {"0": ["UA"], "8": ["RU"]}.get(phone[0], []):
        try:
            number = phonenumbers.parse(phone, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number) or (phone[0] == "+" and phonenumbers.is_possible_number(number)):
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


class ShapeRecognizer(EntityRecognizer):
    def __init__(self, entity: str, find: Finder) -> None:
        super().__init__([entity], name=entity)
        self._find = find

    def load(self) -> None:
        pass

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        return [RecognizerResult(self.supported_entities[0], start, end, 1.0) for start, end in self._find(text)]


def built_in() -> list[EntityRecognizer]:
    finders = {"EMAIL": emails, "CREDIT_CARD": cards, "IBAN": ibans, "PHONE": phones}
    return [ShapeRecognizer(entity, find) for entity, find in finders.items()]
