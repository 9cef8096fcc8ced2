"""CSV, with one column for each field of a case."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from exporters.case import Case

# New columns go at the end, since sheets refer to columns by their place.
COLUMNS = [
    *("id", "input", "tags", "category", "history", "documents", "tool_calls", "expected", "must_include"),
    *("must_not_include", "source", "expected_tools", "should_refuse", "criteria", "split", "known_failure"),
    *("turn_metadata", "forbidden_tools", "failed_calls", "expected_state", "must_avoid", "must_resolve"),
]
STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


def spreadsheet(cases: Sequence[Case]) -> bytes:
    """Return `cases` as CSV in which no cell runs as a formula. Lists and objects are written as JSON."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for case in cases:
        record = case.record() | {"known_failure": case.known_failure}
        writer.writerow(safe_cell(record.get(name)) for name in COLUMNS)
    # Without the mark, Excel reads Cyrillic in the system's code page.
    return text.getvalue().encode("utf-8-sig")


def safe_cell(value: Any) -> str:
    """Return `value` as a cell that a spreadsheet shows as text, never as a formula."""
    if value is None or value == []:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if text.lstrip().startswith(STARTS_A_FORMULA) or text.startswith(("\t", "\r")) else text
