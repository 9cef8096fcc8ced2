"""What the classifier sees of a word, and which words are worth its time."""

import re
from zlib import crc32

from monitor.privacy.names.lexicon import ANY_NAME, COMMON, GIVEN, PATRONYMIC, SURNAME, Entry, fold, load_lexicon
from monitor.privacy.names.typos import is_typo
from monitor.privacy.tokens import PLACEHOLDER

REACH = 3
"""The classifier sees this many tokens on each side."""
SPELLING_BUCKETS = 2**17
LONGEST_NAME = 32
LETTERS = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
INTRODUCES_NAME = re.compile(
    r"(?:sur)?names?|named|mrs?|ms|miss|dr|фамили.|имя|имени|зовут|звать|фио|прізвищ.|імя|імені|звати|звуть|піб|пан[іе]?"
)

NEVER, BESIDE_NAME, POSSIBLE, LIKELY, INTRODUCTION = "-bplI"
# An ordinary word in lower case is considered only next to a likely name, or after a word that introduces one.
CANDIDATE = re.compile("[pl]|b(?:(?<=[lI]b)|(?=l)|(?<=[lI].b))")


def entry_of(folded: str) -> Entry:
    lexicon = load_lexicon()
    entry = lexicon.get(folded)
    if "-" in folded and entry == Entry():
        # A double name is as much of a name as its less name-like half.
        halves = map(lexicon.get, folded.split("-", 2))
        return max(halves, key=lambda half: (not half.lists & ANY_NAME, half.is_ordinary, half.frequency))
    return entry


def mark(token: str) -> str:
    if len(token) > LONGEST_NAME or not (token.isalpha() or LETTERS.fullmatch(token)) or token >= "\u0530":
        return NEVER
    folded = fold(token)
    if INTRODUCES_NAME.fullmatch(folded):
        return INTRODUCTION
    if len(token) == 1:
        return BESIDE_NAME
    entry = entry_of(folded)
    if not entry.is_ordinary and not entry.lists & ANY_NAME and is_typo(folded):
        return BESIDE_NAME
    if not entry.is_ordinary:
        return LIKELY if entry.lists & (GIVEN | PATRONYMIC) and entry.frequency < 12 else POSSIBLE
    if entry.frequency >= 12:
        return POSSIBLE if folded in ("will", "may") else NEVER
    if entry.lists & GIVEN and (entry.frequency < 10 or entry.capitals != 1):
        return LIKELY if token[0].isupper() or entry.capitals not in (1, 2) else POSSIBLE
    if token[0].isupper() and (entry.lists & ANY_NAME or entry.frequency < 8 or entry.capitals not in (1, 2, 3)):
        return POSSIBLE
    return POSSIBLE if entry.lists & SURNAME and entry.frequency < 8 else BESIDE_NAME


def letter_groups(folded: str) -> list[int]:
    """The buckets of a word's runs of three letters, and of its beginning and ending."""
    word = f"^{folded}$".encode("utf-16-le", "replace")
    groups = [word[start : start + 6] for start in range(0, len(word) - 4, 2)]
    groups += (word[:8], word[:10], word[-4:], word[-8:], word[-10:], word[-12:])
    return [crc32(group) % SPELLING_BUCKETS for group in groups]


def casing(text: str) -> str:
    """Capitals say little in a text that has none, or nothing else."""
    return "text:lower" if text.islower() else "text:upper" if text.isupper() else "text:mixed"


def sign_features(token: str) -> list[str] | None:
    """The features of a token that is not a word, else None."""
    if len(token) <= LONGEST_NAME and (token.isalpha() or LETTERS.fullmatch(token)):
        return None
    if token.isdigit():
        return ["number", f"digits:{min(len(token), 5)}"]
    if PLACEHOLDER.fullmatch(token):
        return ["placeholder"]
    return ["sign", f"sign:{token}"] if len(token) <= 1 else ["code"]


def needs_spelling(entry: Entry) -> bool:
    return not entry.lists & COMMON


def word_features(token: str, folded: str, entry: Entry, spelling: float | None) -> list[str]:
    """`spelling` is the log-odds that a word spelt like this is a name."""
    script = "latin" if folded < "\u0370" else "cyrillic"
    case = "lower" if token.islower() else "upper" if token.isupper() else "title" if token[0].isupper() else "mixed"
    features = [
        f"case:{case}",
        f"case:{case}:{script}:{min(len(folded), 5)}:{'-' in folded}",
        f"lists:{entry.lists}:{script}",
        f"name:{bool(entry.lists & ANY_NAME)}:{entry.is_ordinary}:{case}",
        f"frequency:{entry.frequency}:{script}:{bool(entry.lists & ANY_NAME)}",
        f"capitals:{entry.capitals}",
        f"group:{entry.group}",
        f"capital_group:{entry.capital_group}",
        f"ending:{folded[-2:]}",
    ]
    if spelling is not None:
        features.append(f"spelling:{max(-6, min(5, round(spelling)))}:{script}")
    if entry.frequency >= 7 and (entry.is_ordinary or entry.frequency >= 9 or not entry.lists & ANY_NAME):
        features.append(f"word:{folded}")
    if script == "cyrillic" and len(folded) > 4 and not entry.lists & ANY_NAME:
        features.append(f"stem:{folded[:5]}")
    return features
