"""What the classifier sees of a word, and which words it is asked about."""

import re
from typing import NamedTuple
from zlib import crc32

from monitor.privacy.cache import WordMemo
from monitor.privacy.names.lexicon import (
    ANY_NAME,
    COMMON,
    GIVEN,
    PATRONYMIC,
    STEM_KEY,
    SURNAME,
    UNLISTED,
    Entry,
    fold,
    load_lexicon,
    shared_stem,
)
from monitor.privacy.names.typos import is_near_common_word, is_typo
from monitor.privacy.tokens import PLACEHOLDER

REACH = 3
"""The classifier sees this many tokens on each side."""
MOST_FEATURES = 15
"""No token has more."""
SPELLING_BUCKETS = 2**17
LONGEST_NAME = 32
LETTERS = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
INTRODUCES_NAME = re.compile(
    r"(?:sur)?names?|named|mrs?|ms|miss|dr|фамили.|имя|имени|зовут|звать|фио|прізвищ.|імя|імені|звати|звуть|піб|пан[іе]?"
)
# `RuntimeError` and `getUser`, but not «McDonald», «DeShawn» or «JoAnne».
CAMEL_CASE = re.compile(
    r"(?!(?:Ma?c|Fitz|Van|Von|Del|[A-Z][a-z])[A-Z][a-z]+(?:$|-))[A-Za-z]*?(?:[a-z]{2}|[A-Z]{2})[A-Z][a-z]"
)
CYRILLIC_START, CYRILLIC_END = "\u0400", "\u0530"
# A keyboard without «і» has people type the Latin letter, and text from scans mixes in the others.
LATIN_LOOK_ALIKES = str.maketrans("aceiopxyï", "асеіорхуї")

# Each token gets one of these marks, and a pattern over the marks picks the words to classify.
NEVER, BESIDE_NAME, POSSIBLE, LIKELY, INTRODUCTION = "-bplI"
# An ordinary word in lower case is considered only next to a likely name, or after a word that introduces one.
CANDIDATE = re.compile("[pl]|b(?:(?<=[lI]b)|(?=l)|(?<=[lI].b))")


class Listing(NamedTuple):
    """A word's place in the lexicon. Only a Cyrillic word has a stem."""

    folded: str
    entry: Entry = UNLISTED
    stem: str = ""
    stem_entry: Entry = UNLISTED


def entry_of(folded: str) -> Entry:
    """Return the lexicon's entry for a folded word, also if it is a double name."""
    lexicon = load_lexicon()
    entry = lexicon.get(folded)
    if entry is UNLISTED and "-" in folded:
        # A double name is as much of a name as its less name-like half.
        halves = map(lexicon.get, folded.split("-", 2))
        return max(halves, key=lambda half: (not half.lists & ANY_NAME, half.is_ordinary, half.frequency))
    return entry


def _listing(word: str) -> Listing:
    folded = fold(word)
    if folded.isascii() or max(folded) < CYRILLIC_START:
        return Listing(folded, entry_of(folded))
    folded = folded.translate(LATIN_LOOK_ALIKES)
    stem = shared_stem(folded.rpartition("-")[2])
    return Listing(folded, entry_of(folded), stem, load_lexicon().get(STEM_KEY + stem))


listing_of = WordMemo(_listing).__getitem__


def is_word(token: str) -> bool:
    """Return whether a token is made of letters, and short enough for a name."""
    return len(token) <= LONGEST_NAME and (token.isalpha() or LETTERS.fullmatch(token) is not None)


def mark(token: str) -> str:
    """Return how likely a token is to be part of a name, without its context."""
    if not is_word(token) or token >= CYRILLIC_END or (not token[1:].islower() and CAMEL_CASE.match(token)):
        return NEVER
    folded, entry, _, stem_entry = listing_of(token)
    if INTRODUCES_NAME.fullmatch(folded):
        return INTRODUCTION
    if len(token) == 1:
        return BESIDE_NAME
    if not entry.is_ordinary:
        lists = entry.lists | stem_entry.lists & (GIVEN | SURNAME | PATRONYMIC)
        if not lists & ANY_NAME and token.islower() and is_typo(folded):
            return BESIDE_NAME
        return LIKELY if lists & (GIVEN | PATRONYMIC) and entry.frequency < 12 else POSSIBLE
    if entry.frequency >= 12:
        return POSSIBLE if folded in ("will", "may") else NEVER
    if entry.lists & GIVEN and (entry.frequency < 10 or entry.capitals != 1):
        return LIKELY if token[0].isupper() or entry.capitals not in (1, 2) else POSSIBLE
    if token[0].isupper() and (entry.lists & ANY_NAME or entry.frequency < 8 or entry.capitals not in (1, 2, 3)):
        return POSSIBLE
    return POSSIBLE if (entry.lists & SURNAME and entry.frequency < 8) or entry.person > 3 else BESIDE_NAME


def letter_groups(folded: str) -> list[int]:
    """Return the buckets of a word's runs of three letters, and of its beginning and ending."""
    word = f"^{folded}$".encode("utf-16-le", "replace")
    groups = [word[start : start + 6] for start in range(0, len(word) - 4, 2)]
    groups += (word[:8], word[:10], word[-4:], word[-8:], word[-10:], word[-12:])
    return [crc32(group) % SPELLING_BUCKETS for group in groups]


def casing(text: str) -> str:
    """Return the feature for a whole text's case. Capitals say little in a text that has none, or nothing else."""
    return "text:lower" if text.islower() else "text:upper" if text.isupper() else "text:mixed"


def sign_features(token: str) -> list[str]:
    """Return the features of a token that is not a word."""
    if token.isdigit():
        return ["number", f"digits:{min(len(token), 5)}"]
    if PLACEHOLDER.fullmatch(token):
        return ["placeholder"]
    return ["sign", f"sign:{token}"] if len(token) <= 1 else ["code"]


def word_features(token: str, listing: Listing, spelling_weights: "memoryview[float] | list[float]") -> list[str]:
    """Return the features of a word. `spelling_weights` give the log-odds that each letter group is a name's."""
    folded, entry, stem, stem_entry = listing
    script, is_name = "cyrillic" if stem else "latin", bool(entry.lists & ANY_NAME)
    case = "lower" if token.islower() else "upper" if token.isupper() else "title" if token[0].isupper() else "mixed"
    features = [
        f"case:{case}:{script}:{min(len(folded), 5)}:{'-' in folded}",
        f"lists:{entry.lists}:{script}",
        f"name:{is_name}:{entry.is_ordinary}:{case}",
        f"frequency:{entry.frequency}:{script}:{is_name}",
        f"group:{entry.group}",
        f"cluster:{entry.cluster or stem_entry.cluster}",
        f"ending:{folded[-2:]}",
    ]
    if not entry.lists & COMMON:
        spelling = sum(map(spelling_weights.__getitem__, letter_groups(folded)))
        features.append(f"spelling:{max(-6, min(5, round(spelling)))}:{script}")
        if entry.frequency < 6 and not is_name and len(folded) > 3 and is_near_common_word(folded):
            features.append(f"typo:{min(len(folded), 8)}")
    if entry.frequency >= 7 and (entry.is_ordinary or entry.frequency >= 9 or not is_name):
        features.append(f"word:{folded}")
    if not stem:
        return [*features, f"capitals:{entry.capitals}"]
    features += [
        f"person:{entry.person}" if entry.person else f"stem_person:{stem_entry.person}:{entry.is_ordinary}",
        f"stem_lists:{stem_entry.lists}:{min(len(stem), 6) // 2}",
        f"stem_frequency:{stem_entry.frequency}",
        f"ending:{folded[-3:]}",
    ]
    if stem_entry.frequency >= 7 and entry.is_ordinary:
        features.append(f"stem:{stem[:6]}")
    return features
