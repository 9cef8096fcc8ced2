"""The words of a text that carry its meaning, with inflections and common synonyms made equal."""

import threading
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from Stemmer import Stemmer

from monitor.core.text.cues import Text

# Snowball has no Ukrainian stemmer. Spelled in Russian letters and cut short, its words stem well enough.
AS_RUSSIAN = str.maketrans("іїєґыэъ", "ииегиеь")
LONGEST_STEM = 6
SHORTEST_START = 3


class _Stemmers(threading.local):
    def __init__(self) -> None:
        self.english, self.russian = Stemmer("english"), Stemmer("russian")


_stemmers = _Stemmers()


@cache
def _word_lists() -> dict[str, str]:
    """Return a map from each listed word, or start of a word, to its group of synonyms. Filler words map to ""."""
    lists = tomllib.loads(files("monitor.core.text.cues").joinpath("words.toml").read_text("utf-8"))
    alike = {word: f"={line.split()[0]}" for line in lists["alike"].splitlines() for word in line.split()}
    return alike | dict.fromkeys(lists["empty"].split(), "")


@lru_cache(maxsize=30_000)
def meaning_of(word: str) -> str:
    known = _word_lists()
    if word in known:
        return known[word]
    if not word[0].isalpha():
        return word if word[0].isdigit() else ""
    for length in range(min(len(word), 14), SHORTEST_START - 1, -1):
        if meaning := known.get(f"{word[:length]}*"):
            return meaning
    stem: str = (_stemmers.english if word.isascii() else _stemmers.russian).stemWord(word)
    return stem.translate(AS_RUSSIAN)[:LONGEST_STEM]


def meanings_of(text: Text) -> set[str]:
    return set(map(meaning_of, text.words)) - {""}


@cache
def _word_classes() -> dict[str, str]:
    lists = tomllib.loads(files("monitor.core.text.cues").joinpath("words.toml").read_text("utf-8"))
    lines = (line.split() for line in lists["classes"].strip().splitlines())
    return {word: name for name, *words in lines for word in words}


@lru_cache(maxsize=30_000)
def word_class_of(word: str) -> str | None:
    """Return the class of a word that matters in requests and complaints, such as `staff`, in any of the languages."""
    known = _word_classes()
    starts = (f"{word[:length]}*" for length in range(min(len(word), 14), SHORTEST_START - 1, -1))
    return next((known[key] for key in (word, *starts) if key in known), None)
