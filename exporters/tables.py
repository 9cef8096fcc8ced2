"""Writes rows with flat, typed columns as JSON Lines, CSV or Parquet, one batch at a time."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, BinaryIO, Literal

import orjson

from exporters.formats.common import json_lines
from exporters.formats.spreadsheet import safe_cell

ColumnType = Literal["text", "time", "integer", "number", "boolean", "json"]
"""A `time` is given as ISO text. CSV and Parquet hold a `json` value as its text."""
Columns = Mapping[str, ColumnType]
Batches = Iterable[Sequence[Mapping[str, Any]]]


def write_json_lines(file: BinaryIO, columns: Columns, batches: Batches) -> None:
    """Write one object for each row of `batches` to `file`, with null for any of the `columns` that it lacks."""
    for rows in batches:
        file.write(json_lines({name: row.get(name) for name in columns} for row in rows))


def write_csv(file: BinaryIO, columns: Columns, batches: Batches) -> None:
    """Write `batches` to `file` as CSV, under a header of the `columns` unless the file already has one."""
    is_new = not file.tell()
    # Without the byte order mark, Excel reads Cyrillic in the system's code page.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    if is_new:
        writer.writerow(map(safe_cell, columns))
    for rows in batches:
        cells = ([row.get(name) for name in columns] for row in rows)
        writer.writerows([cell if type(cell) in (int, float) else safe_cell(cell) for cell in own] for own in cells)
    text.detach()


def write_parquet(file: BinaryIO, columns: Columns, batches: Batches) -> None:
    """Write `batches` to `file` as Parquet with these `columns`, one row group each. It needs pyarrow."""
    import pyarrow
    from pyarrow import parquet

    types = {
        "text": pyarrow.string(),
        "json": pyarrow.string(),
        "time": pyarrow.timestamp("us", "UTC"),
        "integer": pyarrow.int64(),
        "number": pyarrow.float64(),
        "boolean": pyarrow.bool_(),
    }
    schema = pyarrow.schema([(name, types[type_]) for name, type_ in columns.items()])
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in batches:
            values = {name: [_for_arrow(row.get(name), type_) for row in rows] for name, type_ in columns.items()}
            writer.write_table(pyarrow.table(values, schema))


def _for_arrow(value: Any, type_: ColumnType) -> Any:
    if value is None:
        return None
    if type_ == "json":
        return orjson.dumps(value).decode()
    return datetime.fromisoformat(value) if type_ == "time" else str(value) if type_ == "text" else value


WRITERS = {".jsonl": write_json_lines, ".ndjson": write_json_lines, ".csv": write_csv, ".parquet": write_parquet}
"""By the file's ending."""
