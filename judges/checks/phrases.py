"""Checks for phrases in the answer. Letter case and spacing do not matter."""

from judges.code import check
from judges.turn import Names, Turn
from judges.verdict import Verdict


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("ё", "е").replace("’", "'").split())


@check
def must_not_include(turn: Turn, *, phrases: Names) -> Verdict:
    """The answer has none of the forbidden phrases."""
    if not turn.output:
        return Verdict.skipped("no answer")
    answer = _plain(turn.output)
    for phrase in phrases:
        if phrase.strip() and _plain(phrase) in answer:
            return Verdict.failed(f'the answer says "{phrase}"')
    return Verdict.passed()
