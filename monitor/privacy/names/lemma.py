"""Reduces the forms of a name to one, so that «Олена», «Олени» and «Олено» are the same person."""

import re

from monitor.privacy.cache import WordMemo
from monitor.privacy.names.lexicon import fold

NAME_WORD = re.compile(r"[^\W\d_]+(?:['’](?![sS]\b)[^\W\d_]+)*")
PARTICLES = frozenset(
    [
        "al",
        "bin",
        "da",
        "de",
        "del",
        "della",
        "den",
        "der",
        "di",
        "dos",
        "du",
        "el",
        "ibn",
        "la",
        "le",
        "van",
        "von",
        "ван",
        "де",
        "дер",
        "фон",
        "оглы",
        "кызы",
    ]
)

ENDING = re.compile(r"(?<=..)(?:[оеє]ві|[оеєиыі]м|[ое]го|[ое]му|[аеиоуыэюяіїєйь])$")
# Sounds that alternate within one name: Ольга and Ользі, Павел and Павла, Федір and Федора, Кравець and Кравця.
ALTERNATIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("(?<=..)[ео](?=[лцк]$)", ""),
        ("(?<=..)і(?=[вр]$)", "о"),
        ("(?<=ль)з$", "г"),
        ("(?<=..)ц$", "к"),
        ("^льв$", "лев"),
    )
]


def _lemma(word: str) -> str:
    stem = fold(word)
    if stem.isascii():
        return stem
    # Repeated, because the -ем of «Артем» looks like an ending, and must go from «Артема» too.
    for _ in range(5):
        stem = ENDING.sub("", stem)
    for pattern, replacement in ALTERNATIONS:
        stem = pattern.sub(replacement, stem)
    return stem.replace("і", "и").replace("є", "е")


lemma = WordMemo(_lemma).__getitem__


def lemmas(name: str) -> list[str]:
    """Return the lemma of each word of a name, leaving out initials and particles."""
    return [lemma(word) for word in NAME_WORD.findall(name) if len(word) > 1 and word.lower() not in PARTICLES]
