"""Checks against what a case says should happen."""

from typing import Annotated

from pydantic import Field

from judges.checks.phrases import plain
from judges.code import check
from judges.turn import Names, Turn
from judges.verdict import Verdict


@check
def exact_match(turn: Turn, *, strict: bool = False) -> Verdict:
    """The answer is the expected one. Unless `strict`, case, spacing and a final full stop do not matter."""
    if turn.expected is None:
        return Verdict.skipped("no expected answer")
    given, wanted = (text if strict else plain(text).rstrip(".!") for text in (turn.output or "", turn.expected))
    return Verdict.passed() if given == wanted else Verdict.failed("the answer is not the expected one")


@check
def fuzzy_match(turn: Turn, *, min_similarity: Annotated[float, Field(gt=0, le=1)] = 0.8) -> Verdict:
    """The answer is spelled much like the expected one.

    `min_similarity` is the lowest similarity that passes, where 1 means the same text.
    """
    from rapidfuzz.distance import Indel

    if turn.expected is None:
        return Verdict.skipped("no expected answer")
    similarity = Indel.normalized_similarity(plain(turn.output or ""), plain(turn.expected))
    if similarity < min_similarity:
        return Verdict.failed(f"similarity to the expected answer is {similarity:.2f}, under {min_similarity:g}")
    return Verdict.passed()


@check
def retrieved_source(turn: Turn, *, sources: Names = ()) -> Verdict:
    """Each expected source is among the retrieved documents. `faq.md` also finds `docs/faq.md#returns`.

    `sources` are the documents' ids. By default they are the turn's `expected_sources`.
    """
    expected = sources or turn.expected_sources
    if not expected:
        return Verdict.skipped("no expected source")
    ids = [f"/{document.id}".casefold() for document in turn.documents if document.id]
    ids += [id_.partition("#")[0] for id_ in ids]
    missing = [source for source in expected if not any(id_.endswith(f"/{source}".casefold()) for id_ in ids)]
    return Verdict.failed(f"{', '.join(missing)} was not retrieved") if missing else Verdict.passed()
