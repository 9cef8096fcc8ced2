"""Markdown for pull requests, in which users' text stays text."""

from collections.abc import Iterable, Sequence
from itertools import groupby

LONGEST_CELL = 120


def literal(text: object, longest: int = LONGEST_CELL) -> str:
    """Return `text` as a code span of at most `longest` characters, in which a forge makes no link or mention."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)).split())
    if len(line) > longest:
        line = line[: longest - 1] + "…"
    ticks = max((len(list(run)) for letter, run in groupby(line) if letter == "`"), default=0)
    fence, padding = "`" * (ticks + 1), " " * bool(ticks)
    return line and f"{fence}{padding}{line}{padding}{fence}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table with these `headers` and `rows` of cells. Pass users' text through `literal` first."""
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)
