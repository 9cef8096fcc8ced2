"""Finds handles: names inside identifiers, such as `omar_davis_3817`, where there is no sentence to go by."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from monitor.privacy.names.lexicon import (
    ANY_NAME,
    BRAND,
    GIVEN,
    PLACE,
    RARE_NAME,
    SURNAME,
    UNLISTED,
    Entry,
    fold,
    load_lexicon,
)
from monitor.privacy.tokens import Span

PIECE = re.compile(r"[A-ZА-ЯЁІЇЄҐ]?[a-zа-яёіїєґ]+|[A-ZА-ЯЁІЇЄҐ]+(?![a-zа-яёіїєґ])")
LONGEST_HANDLE = 120
PLACE_PREFIXES = frozenset(("san", "santa", "los", "las", "sao", "saint"))
SHORT_SURNAMES = frozenset(("li", "wu", "ng", "xu", "yu", "lu", "hu", "ho", "le"))
MONTHS = frozenset(("jan", "april", "may", "june", "august"))
NUMBER_AFTER = re.compile(r"[._-]?\d{2,8}(?![\da-zA-Z])")
WORD_AND_NUMBER = re.compile(r"([a-z]{4,24})[._]?\d{2,4}")
USERNAME = re.compile(r"[^\W\d][\w.-]{3,31}")
# Letters and digits by turns, as in a hash or a generated id, spell short names by chance.
GENERATED = re.compile(r"\d[A-Za-z]+\d+[A-Za-z]|[\da-f]{8}-[\da-f]{4}-")


class Piece(NamedTuple):
    """A run of letters in an identifier."""

    start: int
    end: int
    word: str
    entry: Entry


@lru_cache(16)  # Several rules ask about one identifier in a row.
def pieces(handle: str) -> list[Piece]:
    """Return the words of an identifier, in lower case. A generated id has none."""
    if GENERATED.search(handle, 0, LONGEST_HANDLE):
        return []
    get, found = load_lexicon().get, PIECE.finditer(handle, 0, LONGEST_HANDLE)
    return [
        Piece(*piece.span(), piece[0].lower(), get(fold(piece[0])) if piece[0][2:] else UNLISTED) for piece in found
    ]


def is_plainly_given(entry: Entry) -> bool:
    """Return whether a word is a well-known given name that is not also a word or a brand."""
    known = entry.capitals >= 6 or (not entry.capitals and not entry.is_ordinary)
    return known and entry.lists & (GIVEN | BRAND) == GIVEN


def is_plainly_name(word: str) -> bool:
    """Return whether a word, standing alone, is a given name and not also a place."""
    entry = load_lexicon().get(fold(word))
    return len(word) > 3 and is_plainly_given(entry) and not entry.lists & PLACE and word.lower() not in MONTHS


def find_handles(identifier: str) -> list[Span]:
    """Return the handles in an identifier: a given name beside a surname, or a name and a number as in `jsmith84`."""
    if numbered := WORD_AND_NUMBER.fullmatch(identifier):
        return [(0, len(identifier))] if is_plainly_name(numbered[1]) or _is_run_together(numbered[1]) else []
    words = pieces(identifier)
    return [
        extent(identifier, words, first.start, second.end)
        for first, second in pairwise(words)
        if second.start - first.end <= 1 and _is_full_name(first, second, NUMBER_AFTER.match(identifier, second.end))
    ]


def extent(identifier: str, words: list[Piece], start: int, end: int) -> Span:
    """Return the handle around a name: the whole identifier, unless that has other words, as a file's name does."""
    if len(identifier) <= LONGEST_HANDLE and all(start <= w.start < end or len(w.word) < 3 for w in words):
        return 0, len(identifier)
    return start, number.end() if (number := NUMBER_AFTER.match(identifier, end)) else end


def has_name(identifier: str) -> bool:
    """Return whether any word of an identifier is a name. That is enough where a field says that it is a person's."""
    words = pieces(identifier)
    return any(
        (len(word) > 3 and entry.lists & (GIVEN | SURNAME) and not (_is_often_a_word(entry) or entry.lists & BRAND))
        or _is_run_together(word)
        for _, _, word, entry in words
        if word not in MONTHS
    ) or any(first.entry.lists & GIVEN and second.entry.lists & SURNAME for first, second in pairwise(words))


def _is_often_a_word(entry: Entry) -> bool:
    """Return whether a word is ordinary, or is frequent and capitalised only half of the time, as «star» is."""
    return entry.is_ordinary or (entry.capitals == 5 and entry.frequency >= 10)


def username_key(token: str) -> str | None:
    """Return the key that matches a token with a username found elsewhere, or None if it is not shaped as one."""
    is_shaped = not token.isalpha() and USERNAME.fullmatch(token) and not GENERATED.search(token)
    return token.lower() if is_shaped else None


def _is_full_name(first: Piece, second: Piece, number: object) -> bool:
    """A number after two words makes it likelier that they are a handle, so less is asked of them."""
    if first.word in PLACE_PREFIXES or (first.word in MONTHS and second.entry.is_ordinary):
        return False
    is_surname = _may_be_surname(second.entry) or second.word in SHORT_SURNAMES
    if is_plainly_given(first.entry):
        return is_surname or bool(number and len(second.word) > 3 and second.entry is UNLISTED)
    if is_plainly_given(second.entry) and first.entry.lists & ANY_NAME and not first.entry.is_ordinary:
        return True
    if not (number and is_surname and first.entry.lists & (GIVEN | BRAND) == GIVEN):
        return False
    return not first.entry.is_ordinary or first.entry.frequency < 8 or not second.entry.is_ordinary


def _may_be_surname(entry: Entry) -> bool:
    if entry.is_ordinary:
        is_listed = entry.lists & SURNAME and entry.capitals != 1
        return bool(is_listed or (entry.lists & (SURNAME | RARE_NAME) and entry.frequency < 8))
    return bool(entry.lists & ANY_NAME)


def _is_run_together(word: str) -> bool:
    """Return whether an unknown word is a given name or an initial, and then a surname: `johnsmith`, `jsmith`."""
    get = load_lexicon().get
    if not 6 <= len(word) <= 24 or (own := get(word)).frequency > 4 or own.lists:
        return False
    surnames = (cut for cut in range(1, len(word) - 2) if get(word[cut:]).lists & (SURNAME | BRAND) == SURNAME)
    return any(
        not get(word[cut:]).is_ordinary if cut == 1 else cut > 2 and is_plainly_given(get(word[:cut]))
        for cut in surnames
    )
