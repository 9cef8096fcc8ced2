"""Checks for phrases and patterns in the answer."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from judges.code import check
from judges.turn import Names, Turn
from judges.verdict import Verdict

LOOKALIKES = str.maketrans("ё’‘ʼ“”«»‐‑–—−", 'е\'\'\'""""-----', "*\u00ad\u200b")
PATTERN_SECONDS = 1


def plain(text: str) -> str:
    """Return `text` without what a reader ignores: case, spacing, kinds of quote and dash, and Markdown's stars."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(LOOKALIKES).split())


def _has(answer: str, phrase: str) -> bool:
    """Return whether the answer contains the phrase.

    A phrase may be part of a word, so that a stem finds its forms, but not part of a number: "4 days" is not in "14
    days".
    """
    phrase = plain(phrase)
    if not phrase or phrase not in answer:
        return False
    before = r"(?<!\d)(?<!\d[.,])" if phrase[0].isdigit() else ""
    after = r"(?!\d)" if phrase[-1].isdigit() else ""
    return re.search(before + re.escape(phrase) + after, answer) is not None


@check
def must_include(turn: Turn, *, phrases: Names, any_of: bool = False) -> Verdict:
    """The answer has the required phrases.

    It needs all of the `phrases`, or just one with `any_of`. Case, spacing and kinds of quote do not matter.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    answer, wanted = plain(turn.output), [phrase for phrase in phrases if plain(phrase)]
    missing = [phrase for phrase in wanted if not _has(answer, phrase)]
    if missing and (not any_of or missing == wanted):
        return Verdict.failed("the answer lacks " + ", ".join(f'"{phrase}"' for phrase in missing))
    return Verdict.passed()


@check
def must_not_include(turn: Turn, *, phrases: Names) -> Verdict:
    """The answer has none of the forbidden phrases.

    `phrases` lists them. Case, spacing and kinds of quote do not matter.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    answer = plain(turn.output)
    for phrase in phrases:
        if _has(answer, phrase):
            return Verdict.failed(f'the answer says "{phrase}"')
    return Verdict.passed()


def _compiles(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


def matches(pattern: str, text: str) -> list[str]:
    """Return the matches of `pattern` in `text`.

    Unlike `re`, this gives up with TimeoutError, so that one pattern cannot stall every turn behind it.
    """
    import regex

    return [found[0] for found in regex.finditer(pattern, text, timeout=PATTERN_SECONDS)]


@check
def must_match(turn: Turn, *, pattern: Pattern) -> Verdict:
    """The regular expression is found in the answer.

    `pattern` may match anywhere in it.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    return Verdict.passed() if matches(pattern, turn.output) else Verdict.failed("the answer lacks the pattern")


@check
def must_not_match(turn: Turn, *, pattern: Pattern) -> Verdict:
    """The regular expression is not found in the answer.

    A match of `pattern` anywhere in it is a failure.
    """
    if not turn.output:
        return Verdict.skipped("no answer")
    found = matches(pattern, turn.output)
    return Verdict.failed(f'the answer says "{found[0][:200]}"') if found else Verdict.passed()
