"""One record of a file."""

import re
from dataclasses import dataclass, field
from typing import Any

from monitor.core.errors import InputError, TooLargeError

MAX_RECORD_CHARACTERS = 64 * 2**20
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a file, or the reason why it is bad."""

    line: int
    """Where it starts, counting from 1."""
    record: dict[str, Any] = field(default_factory=dict)
    """Under the file's own names. A table's cells are text, or None where empty."""
    error: str | None = None
    from_table: bool = False
    size: int = 0
    """In characters."""
    has_decimal_commas: bool = False
    """Spreadsheets separate cells with semicolons where a comma marks decimals."""


def check_decoded(text: str) -> None:
    """Raise InputError if a text holds bytes that did not decode."""
    if not text.isascii() and UNDECODED.search(text):
        raise InputError("the text is not UTF-8: save it as UTF-8, or name its encoding, as in --encoding cp1251")


def check_size(text: str, line: int) -> None:
    """Raise TooLargeError if a record is over the limit."""
    if len(text) > MAX_RECORD_CHARACTERS:
        raise TooLargeError(f"line {line}: a record may have {MAX_RECORD_CHARACTERS:,} characters at most")
