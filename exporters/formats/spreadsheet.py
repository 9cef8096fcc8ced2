"""CSV, with one column for each field of a case."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from exporters.case import Case

COLUMNS = [name for name in Case.model_fields if name != "metadata"]
STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


def spreadsheet(cases: Sequence[Case]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for case in cases:
        record = case.record() | {"known_failure": case.known_failure}
        writer.writerow(_cell(record.get(name)) for name in COLUMNS)
    # Without the mark, Excel reads Cyrillic in the system's code page.
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> str:
    if value is None or value == []:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if text.lstrip().startswith(STARTS_A_FORMULA) or text.startswith(("\t", "\r")) else text
