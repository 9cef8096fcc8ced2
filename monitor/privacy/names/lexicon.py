"""What is known about a word before its context is seen."""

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


class Entry(NamedTuple):
    lists: int = 0
    """The lists that hold the word, as bits."""
    frequency: int = 0
    """Twice its Zipf frequency: 6 is once in a million words, 12 once in a thousand."""
    capitals: int = 0
    """How often English writers capitalise it, from 1 (never) to 9 (always). 0 is unknown."""
    group: int = 0
    """Words that are used alike: the Brown cluster of an English word, the grammatical tag of a Russian one."""
    capital_group: int = 0
    """The Brown cluster of its capitalised form."""

    @property
    def is_ordinary(self) -> bool:
        """Whether it is usually something other than a proper noun."""
        return self.capitals < 5 if self.capitals else bool(self.lists & COMMON)


def fold(word: str) -> str:
    """The spelling under which a word is listed."""
    word = word.lower()
    if word.isascii():
        return word.replace("'", "")
    word = word.translate(SPELLING_VARIANTS)
    if word < "\u0370":  # Latin letters lose their accents; Cyrillic й and ї keep theirs.
        return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    return word


def checksum(folded: str) -> int:
    return crc32(folded.encode(errors="replace"))


class Lexicon:
    """Words are held as sorted checksums, in a tenth of the memory and loading time of a dictionary."""

    def __init__(self) -> None:
        with np.load(FILE) as stored:
            gaps = np.ascontiguousarray(stored["gap_bytes"].T).view("<u4").ravel()
            self._checksums = np.cumsum(gaps, dtype=np.uint32).data
            self._entry_numbers = stored["entry_numbers"].data
            self._entries = [Entry(*row) for row in stored["entries"].tolist()]

    def get(self, folded: str) -> Entry:
        wanted = checksum(folded)
        place = bisect_left(self._checksums, wanted)
        if place < len(self._checksums) and self._checksums[place] == wanted:
            return self._entries[int(self._entry_numbers[place])]
        return Entry()


@cache
def load_lexicon() -> Lexicon:
    return Lexicon()
