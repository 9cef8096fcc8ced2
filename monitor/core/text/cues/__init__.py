"""Cue phrases, and the plain form of a text that they are matched against.

Each language's file names lists of phrases, one a line or divided by ` ; `. A phrase is a regular expression over
whole words in plain form, with these shorthands:

| written | matches |
|---|---|
| `word*` | the word with any ending |
| `a ~ b` | up to four words between them, within a sentence |
| `^`, `$` | the start or the end of a clause |
| `{name}` | any phrase of the list with that name |
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from string import ascii_lowercase

LATIN, CYRILLIC = ("en",), ("ru", "uk")
# What a user feels or wants is said at one end of a message; the middle of a long one is pasted material.
EDGE = 300
HAS_LATIN, HAS_CYRILLIC = re.compile("[a-z]{2}"), re.compile("[а-яёіїє]")
PLACEHOLDER = re.compile(r"<[A-Z_]+_([0-9a-f]+)>")
TOKEN = re.compile(r"\w+|[.,!?]|[^\w\s\x00-\u24ff]")
# Replaced in this order, one by one, which is several times quicker than a pattern for all of them.
PLAIN_SIGNS = (
    *(("ё", "е"), ("\n", "."), ("…", ".")),
    *((apostrophe, "") for apostrophe in "'’ʼ`\ufe0f"),
    *((pause, ",") for pause in (*";:()—–", " - ")),
)
STRETCHED = re.compile(r"([^\W\d])\1\1+")


class Text:
    """A text normalised for matching cue phrases.

    Its `plain` form is in lower case, without apostrophes, and with one space around each word and punctuation mark: `
    . dont go , please . `.
    """

    __slots__ = ("_patterns", "plain", "words")

    def __init__(self, text: str, edge: int = EDGE) -> None:
        text = text if len(text) <= 2 * edge else f"{text[:edge]}\n{text[-edge:]}"
        text = (PLACEHOLDER.sub(r" 0\1 ", text) if "<" in text else text).lower()
        cyrillic = CYRILLIC if not text.isascii() and HAS_CYRILLIC.search(text) else ()
        self._patterns = _patterns_of((LATIN if not cyrillic or HAS_LATIN.search(text) else ()) + cyrillic)
        for sign, plain in PLAIN_SIGNS:
            if sign in text:
                text = text.replace(sign, plain)
        words = TOKEN.findall(STRETCHED.sub(_first_letter, text))
        self.words: list[str] = list(map(_corrections().get, words, words))
        self.plain = f" . {' '.join(self.words)} . "

    def find(self, cue: str, start: int = 0, end: int = 2**31) -> re.Match[str] | None:
        return self._patterns[cue].search(self.plain, start, end)

    def find_all(self, cue: str) -> list[re.Match[str]]:
        return list(self._patterns[cue].finditer(self.plain))

    def find_unless(self, cue: str, veto: str, stops: str = ".,!?") -> str | None:
        """Return the first phrase from the list `cue` whose clause has no phrase from the list `veto`, or None.

        A clause ends at any of the characters in `stops`.
        """
        for found in self.find_all(cue):
            start = max(self.plain.rfind(stop, 0, found.start()) for stop in stops)
            end = min(
                (at for stop in stops if (at := self.plain.find(stop, found.end() - 1)) >= 0), default=len(self.plain)
            )
            if not self.find(veto, max(0, start), end + 2):
                return found[0].strip()
        return None


def _first_letter(found: re.Match[str]) -> str:
    return found[1]


class _Patterns(dict[str, re.Pattern[str]]):
    """Each cue's pattern in some languages, compiled on first use."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        self._languages = languages

    def __missing__(self, cue: str) -> re.Pattern[str]:
        return self.setdefault(cue, _pattern(cue, self._languages))


_patterns_of = cache(_Patterns)


@cache
def _corrections() -> dict[str, str]:
    """Return a map from likely typos to the important words that they stand for.

    Short words get no typos that replace a letter, since the result is often another word.
    """
    corrections: dict[str, str] = {}
    words = _lists("words")["often_mistyped"].split()
    for word in words:
        alphabet = ascii_lowercase if word.isascii() else "абвгдежзийклмнопрстуфхцчшщыьэюяії"
        for place in range(1, len(word)):
            before, letter, after = word[:place], word[place], word[place + 1 :]
            slips = [before + letter * 2 + after, before + after[:1] + letter + after[1:]]
            if after:
                slips += [before + after, *(before + other + after for other in alphabet if len(word) > 6)]
            corrections |= dict.fromkeys(slips, word)
    real_words = {*words, *_lists("words")["not_mistyped"].split()}
    return {slip: word for slip, word in corrections.items() if slip not in real_words}


@cache
def _lists(language: str) -> dict[str, str]:
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text("utf-8"))


def _any_of(cue: str, languages: tuple[str, ...]) -> str:
    lists = [_lists(language)[cue] for language in languages if cue in _lists(language)]
    lines = (line for phrases in lists for line in phrases.strip().splitlines())
    phrases = "|".join(dict.fromkeys(phrase.strip() for line in lines for phrase in line.split(" ; ")))
    return re.sub(r"\{([a-z_]+)\}", lambda name: f"({_any_of(name[1], languages)})", phrases)


def _pattern(cue: str, languages: tuple[str, ...]) -> re.Pattern[str]:
    source = re.sub(r"\((?!\?)", "(?:", _any_of(cue, languages)).replace("*", r"\w*")
    source = source.replace(" ~ ", r" (?:[\w,]+ ){0,4}?").replace("^", "(?<=[.,!?] )").replace("$", "(?= [.,!?])")
    return re.compile(f" (?:{source})(?= )")
