"""Finds the beginnings that the inflected forms of an English, Russian or Ukrainian word share."""

import re

from Stemmer import Stemmer

SHORTEST_STEM = 3
# Snowball has no Ukrainian. These are the endings that its Russian stemmer leaves on.
UKRAINIAN_ENDING = re.compile(r"(?:ові|еві|ів|їв|ій|ої|ою|єю|ого|ому|ими|ють|ти|ує|[іїє])$")
CONSONANT = "[бвгґджзклмнпрстфхцчшщ]"
# Each rule gives a stem as other forms of the word spell it.
ALTERNATIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # A vowel that drops out: рахунок → рахунку, денег → деньги, копеек → копейка.
        (f"(?<={CONSONANT})[ое]({CONSONANT})$", r"\1"),
        (f"(?<=[лнс])е({CONSONANT})$", r"ь\1"),
        ("(?<=[аеоу])е([кц])$", r"й\1"),
        # The same vowel, put back: ошибка → ошибок, письмо → писем.
        (f"(?<={CONSONANT})ь?([кнл])$", r"о\1"),
        (f"(?<={CONSONANT})ь?([гкнлмц])$", r"е\1"),
        ("й([кц])$", r"е\1"),
        # Ukrainian changes the last consonant before і: посилка → посилці, допомога → допомозі.
        ("к$", "ці"),
        ("г$", "зі"),
        ("х$", "сі"),
        # It also has і in a closed syllable, and о or е in an open one: платіж → платежу, вартості → вартість.
        (f"і({CONSONANT}+)$", r"о\1"),
        (f"і({CONSONANT}+)$", r"е\1"),
        (f"[ое]({CONSONANT}+)$", r"і\1"),
    )
]
BEFORE_I = {"ці": "к", "зі": "г", "сі": "х"}


def stems_of(word: str) -> set[str]:
    """Return prefixes such that each regular form of the lower-case `word` starts with one of them."""
    stem = _stem(word)
    if word.isascii():
        return {stem.removesuffix("i") if word.endswith(("ies", "ied")) and len(stem) > SHORTEST_STEM else stem}
    stems = {stem, *([word[:-2] + BEFORE_I[word[-2:]]] if word[-2:] in BEFORE_I else [])}
    # Twice, since two changes can part a pair of forms: посилок → посилк → посилці.
    for _ in range(2):
        changed = (pattern.sub(replacement, known) for known in stems for pattern, replacement in ALTERNATIONS)
        # A short stem that has been changed, such as `кот` → `кт`, begins too many other words.
        stems |= {other for other in changed if len(other) > SHORTEST_STEM}
    return stems


def _stem(word: str) -> str:
    stem: str = Stemmer("english" if word.isascii() else "russian").stemWord(word)
    while not word.startswith(stem):  # "delivery" gives "deliveri".
        stem = stem[:-1]
    stems = (stem, UKRAINIAN_ENDING.sub("", word))
    return min((stem for stem in stems if len(stem) >= SHORTEST_STEM), key=len, default=word)
