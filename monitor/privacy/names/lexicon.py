"""The word lists: what is known about a word before its context is seen."""

import re
import unicodedata
from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

FILE = Path(__file__).with_name("lexicon.npz")

GIVEN, SURNAME, PATRONYMIC, RARE_NAME, PLACE, BRAND, COMMON, PROPER = (1 << bit for bit in range(8))
ANY_NAME = GIVEN | SURNAME | PATRONYMIC | RARE_NAME
SPELLING_VARIANTS = str.maketrans({"ё": "е", "ґ": "г", "ł": "l", "ø": "o", "ı": "i", "'": "", "’": "", "ʼ": ""})

# Besides words, the lexicon holds keys with these prefixes.
STEM_KEY = "~"
"""Before a `shared_stem`. Its entry sums up all the words that have that stem."""
TYPO_KEY = "-"
"""Before a common word, whole or with one letter left out."""

SHARED_LETTERS = str.maketrans("іїыйєэ", "ииииее", "ьъ")
DOUBLED = re.compile(r"(.)\1")
CASE_ENDINGS = re.compile(r"(?<=...)(?:[ое]ви|[ое]го|[аяоеи]м|их|[аяуюеио]){1,3}$")
FLEETING_VOWEL = re.compile(r"(?<=..)[ео](?=[лцк]$)")


class Entry(NamedTuple):
    """What the lexicon says about one word. A word that it lacks has zero in every field."""

    lists: int = 0
    """The lists that hold the word, as bits."""
    frequency: int = 0
    """Twice its Zipf frequency: 6 is once in a million words, 12 once in a thousand."""
    capitals: int = 0
    """How often English writers capitalise it, from 1 (never) to 9 (always)."""
    group: int = 0
    """Words that are used alike: the Brown cluster of an English word, the grammatical tag of a Russian one."""
    cluster: int = 0
    """The Brown cluster of an English word's capitalised form, or the cluster of a Russian word's embedding."""
    person: int = 0
    """How much a Russian word's embedding is like a person's name, from 1 to 7."""

    @property
    def is_ordinary(self) -> bool:
        """Whether it is usually something other than a proper noun."""
        return self.capitals < 5 if self.capitals else bool(self.lists & COMMON)


UNLISTED = Entry()


def fold(word: str) -> str:
    """Return the spelling under which a word is listed. Placeholders depend on it, so it must not change."""
    word = word.lower()
    if word.isascii():
        return word.replace("'", "")
    word = word.translate(SPELLING_VARIANTS)
    if word < "\u0370":  # Latin letters lose their accents; Cyrillic й and ї keep theirs.
        return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    return word


def shared_stem(folded: str) -> str:
    """Return a stem that all cases of a word share, in Russian and Ukrainian alike: «Зеленського», «Зеленский».

    It lets the long Russian lists serve for Ukrainian, without listing every form.
    """
    stem = CASE_ENDINGS.sub("", DOUBLED.sub(_first_letter, folded.translate(SHARED_LETTERS)))
    return FLEETING_VOWEL.sub("", stem)


def _first_letter(found: re.Match[str]) -> str:
    return found[1]


def checksum(key: str) -> int:
    """Return the number under which a key is stored."""
    return crc32(key.encode(errors="replace"))


class Lexicon:
    """Words are held as sorted checksums, in a tenth of the memory and loading time of a dictionary."""

    def __init__(self) -> None:
        with np.load(FILE) as stored:
            gaps = np.ascontiguousarray(stored["gap_bytes"].T).view("<u4").ravel()
            checksums = np.cumsum(gaps, dtype=np.uint32)
            self._entry_numbers = stored["entry_numbers"].data
            self._entries = list(map(Entry._make, stored["entries"].tolist()))
        self._checksums = checksums.data
        # Where each value of the upper 16 bits begins, which leaves a search some four steps instead of twenty.
        self._starts = np.searchsorted(checksums >> 16, np.arange(2**16 + 1, dtype=np.uint32)).astype(np.uint32).data

    def get(self, key: str) -> Entry:
        """Return the entry of a folded word, or of a prefixed key."""
        wanted = checksum(key)
        end = self._starts[(wanted >> 16) + 1]
        place = bisect_left(self._checksums, wanted, self._starts[wanted >> 16], end)
        if place == end or self._checksums[place] != wanted:
            return UNLISTED
        return self._entries[int(self._entry_numbers[place])]


@cache
def load_lexicon() -> Lexicon:
    """Return the lexicon, reading it on first use."""
    return Lexicon()
