"""Imports a file. The good lines go in, and each bad one is reported."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

from monitor.core.errors import InputError
from monitor.core.part import Batch
from monitor.ingest.files.fields import columns_for
from monitor.ingest.files.reader import RowConverter
from monitor.ingest.files.times import Times
from monitor.ingest.intake import accept
from monitor.ingest.rows import Columns, read_rows
from monitor.runtime.context import Monitor

ITEMS_PER_COMMIT = 500
CHARACTERS_PER_COMMIT = 4 * 2**20


@dataclass(frozen=True, slots=True)
class Options:
    """How to read a file, from the command's flags."""

    columns: Columns = field(default_factory=lambda: columns_for(()))
    times: Times = field(default_factory=Times)
    encoding: str | None = None
    project: str | None = None


@dataclass(slots=True)
class ImportResult:
    """What importing one file did."""

    read: Counter[str] = field(default_factory=Counter)
    """By kind: `turns`, `spans` and `feedback`."""
    new: int = 0
    """The turns and spans that were not stored before."""
    bad_lines: int = 0
    refused: Counter[str] = field(default_factory=Counter)
    """What the store would not take, by cause."""
    stopped: str | None = None
    """Why the rest of the file could not be read."""
    unused_columns: list[str] = field(default_factory=list)
    lacks_answers: bool = False
    """A table had questions, and no column for answers."""


def import_file(
    monitor: Monitor, file: BinaryIO, name: str, options: Options, complain: Callable[[int, str], None]
) -> ImportResult:
    """Store a file's records, committing as it goes. `complain` gets each bad line's number and cause."""
    outcome, reader = ImportResult(), RowConverter(monitor.key, options.columns, options.times)
    batch, size = Batch(), 0
    try:
        for item in reader.items(read_rows(file, options.columns, name=name, encoding=options.encoding)):
            if item.batch.refused:
                complain(item.line, item.batch.refused[0])
                outcome.bad_lines += 1
                item.batch.refused = [f"line {item.line} of an import: {cause}" for cause in item.batch.refused]
            batch.extend(item.batch)
            size += item.size
            items = len(batch.parts) + len(batch.scores) + len(batch.refused)
            if items >= ITEMS_PER_COMMIT or size >= CHARACTERS_PER_COMMIT:
                _commit(monitor, batch, options.project, outcome)
                batch, size = Batch(), 0
    except InputError as error:
        outcome.stopped = str(error)
    _commit(monitor, batch, options.project, outcome)
    outcome.unused_columns = reader.unused_columns or []
    outcome.lacks_answers = reader.lacks_answers
    return outcome


def _commit(monitor: Monitor, batch: Batch, project: str | None, outcome: ImportResult) -> None:
    if not (batch.parts or batch.scores or batch.refused or batch.dropped):
        return
    outcome.read.update("turns" if part.kind in ("record", "update") else "spans" for part in batch.parts)
    outcome.read.update("feedback" for _ in batch.scores)
    reported = len(batch.refused)
    receipt = accept(monitor, batch, project)
    outcome.new += receipt.new_parts
    outcome.refused.update(receipt.refused[reported:])
