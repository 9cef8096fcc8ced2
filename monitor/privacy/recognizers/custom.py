"""The patterns and Presidio recognizers that the configuration adds."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import regex
from presidio_analyzer import EntityRecognizer

from monitor.config.user_code import load_module
from monitor.core.errors import InputError
from monitor.privacy.recognizers.base import GatedRecognizer, TokenizedText
from monitor.privacy.tokens import Span

PATTERN_SECONDS = 2
# Presidio's names for the types that are built in here.
SYNONYMS = {"EMAIL_ADDRESS": "EMAIL", "PHONE_NUMBER": "PHONE", "IBAN_CODE": "IBAN", "PER": "PERSON"}


def of_pattern(type_: str, source: str) -> GatedRecognizer:
    """Return a recognizer for a user's pattern.

    When it runs out of time it raises, where Presidio's PatternRecognizer would pass the text on.
    """
    compiled = regex.compile(source)

    def find(reading: TokenizedText) -> Iterator[Span]:
        return (found.span() for found in compiled.finditer(reading.written, timeout=PATTERN_SECONDS) if found[0])

    return GatedRecognizer(type_, find, gate=lambda reading: compiled.search(reading.written, timeout=PATTERN_SECONDS))


def load(source: str) -> EntityRecognizer:
    """Load the recognizer that the configuration names. Raises InputError."""
    place, _, name = source.rpartition(":")
    try:
        found = getattr(load_module(place, Path()), name)
        recognizer = found() if callable(found) else found
    except Exception as error:
        raise InputError(f"privacy.recognizers: cannot load {source}: {type(error).__name__}: {error}") from None
    if not isinstance(recognizer, EntityRecognizer):
        raise InputError(f"privacy.recognizers: {source} is not a Presidio EntityRecognizer, and does not return one")
    return recognizer


@cache
def type_name(entity: str) -> str:
    """Return a recognizer's entity, as a placeholder spells it."""
    name = re.sub(r"[^A-Z]+", "_", entity.upper()).strip("_")[:40] or "OTHER"
    return SYNONYMS.get(name, name)
