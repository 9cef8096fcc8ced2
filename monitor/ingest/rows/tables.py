"""CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.ingest.rows.columns import Columns
from monitor.ingest.rows.row import MAX_RECORD_CHARACTERS, Row, check_decoded, check_size

SEPARATORS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 30
RULE = re.compile(r"(?:[-=_]{3,})?")


@dataclass(frozen=True, slots=True)
class Header:
    """A table's header row, and the separator that it was read with."""

    names: list[str]
    separator: str
    last_line: int


def table_rows(head: str, lines: Iterable[str], columns: Columns) -> Iterator[Row]:
    """Yield the rows below a table's header. `head` is the start of the text, and `lines` are all of it."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    header = _find_header(head, columns)
    below = islice(_within_limit(lines), header.last_line, None)
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        line = header.last_line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
            if cells != header.names and not all(map(RULE.fullmatch, cells)):
                record, size = _record(header, cells), sum(map(len, cells))
                yield Row(line, record, from_table=True, size=size, has_decimal_commas=header.separator == ";")
        except StopIteration:
            return
        except csv.Error:
            end = header.last_line + reader.line_num
            extent = f" (it runs to line {end})" if end > line else ""
            yield Row(line, error=f'a quoted cell is not closed properly{extent}; write a quote inside it as ""')
        except _BadRowError as error:
            yield Row(line, error=str(error))


class _BadRowError(Exception):
    pass


def _record(header: Header, cells: list[str]) -> dict[str, str | None]:
    try:
        check_decoded("".join(cells))
    except InputError as error:
        raise _BadRowError(error) from None
    width = len(header.names)
    if any(cells[width:]) or len(cells) == 1 < sum(map(bool, header.names)):
        fix = f"put quotes around a cell that holds {header.separator!r} or a line break"
        raise _BadRowError(f"the header has {width} cells and this row has {len(cells)}; {fix}")
    return {name: storable(cell) or None for name, cell in zip_longest(header.names, cells, fillvalue="") if name}


def _within_limit(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        check_size(line, number)
        yield line


def _find_header(head: str, columns: Columns) -> Header:
    """Return the header: the row, and the separator, that give the most known column names."""
    candidates = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in islice(reader, MAX_ROWS_ABOVE_HEADER + 1):
                candidates.append(Header([cell.strip("\ufeff \t\xa0") for cell in cells], separator, reader.line_num))
    header = max(candidates, key=lambda row: (columns.count_known(row.names), -row.last_line, len(row.names)))
    check_decoded("".join(header.names) if columns.count_known(header.names) else head)
    columns.check_header(header.names)
    return header
