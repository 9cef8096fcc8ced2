"""Exports turns to a file, either all of them or those that have arrived since the last run."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from exporters.golden import locked, replace_file
from exporters.tables import WRITERS
from monitor.core.errors import InputError
from monitor.golden.file_errors import as_input
from monitor.maintenance.turn_columns import columns_for, flat_row
from monitor.runtime.context import Monitor
from monitor.store import export_progress, turn_lists, verdicts
from monitor.store.turn_lists import TurnFilter
from monitor.turns.records import turn_records

BATCH = 1000


class ExportProgress(BaseModel):
    """How far an export has come. It is kept beside the file, as `FILE.progress`.

    It follows the order of arrival and not the turns' own times, so that a turn which arrives late is still exported.
    """

    filters: str = ""
    """A hash of the filters, since other filters would leave gaps."""
    last_trace: int = 0
    waiting: set[int] = set()
    """Earlier traces that were not yet built or judged."""
    part: int = 1
    size: int = 0
    """Of the latest part. Anything past it is from a run that was cut short."""
    columns: list[str] = []


@dataclass(slots=True)
class ExportResult:
    """The file that was written, how many turns went into it, and how many were left for the next run."""

    path: Path
    written: int = 0
    waiting: int = 0


def export_turns(monitor: Monitor, wanted: TurnFilter, path: Path, *, filters: str, continues: bool) -> ExportResult:
    """Write the matching turns in the format that the file's ending names. `filters` identifies the selection."""
    ending = path.suffix.lower()
    if ending not in WRITERS:
        raise InputError(f"--out: the file's name must end in one of {', '.join(WRITERS)}")
    if ending == ".parquet" and not find_spec("pyarrow"):
        raise InputError("Parquet needs an extra: pip install 'turnwatch[parquet]'")
    path.parent.mkdir(parents=True, exist_ok=True)
    progress_file = path.with_name(f"{path.name}.progress")
    with as_input(), locked(path):
        _refuse_to_spoil_earlier_export(progress_file, path, continues=continues)
        before = _read_progress(progress_file, path, filters) if continues else ExportProgress()
        with monitor.store.write_alone() as db:
            after = ExportProgress(filters=filters, last_trace=export_progress.last_trace(db))
        with monitor.store.read() as db:
            columns = columns_for(verdicts.series_in(db, wanted.projects).values())
            unfinished = export_progress.unfinished_traces(db) if continues else set()
            # A turn that was exported, and is being revised, must not be exported a second time.
            after.waiting = {pk for pk in unfinished if pk > before.last_trace or pk in before.waiting}
            since = export_progress.earliest_time(db, before.last_trace, before.waiting)
        after.columns = list(columns)
        # Parquet cannot be appended to, and a CSV file cannot gain columns.
        needs_new_part = ending == ".parquet" or (ending == ".csv" and after.columns != before.columns)
        after.part = before.part + (bool(before.size) and needs_new_part)
        result = ExportResult(_part_path(path, after.part), waiting=len(after.waiting))
        batches = _new_rows(monitor, replace(wanted, since=max(wanted.since, since)), before, after, result)

        appends = bool(before.size) and after.part == before.part
        target = result.path if appends else path.with_name(f".{path.name}.new")
        with target.open("r+b" if appends else "wb") as file:
            file.seek(file.truncate(before.size if appends else 0))
            WRITERS[ending](file, columns, batches)
            file.flush()
            os.fsync(file.fileno())
        after.size = target.stat().st_size
        if after.part > before.part and not result.written:
            target.unlink()
            after = after.model_copy(update=before.model_dump(include={"part", "size", "columns"}))
        else:
            target.replace(result.path)
        if continues:
            replace_file(progress_file, after.model_dump_json().encode())
    return result


def _part_path(path: Path, part: int) -> Path:
    return path if part == 1 else path.with_stem(f"{path.stem}-{part:04}")


def _later_parts(path: Path) -> list[Path]:
    """Return the files that a continued export to `path` has written after its first."""
    if path.suffix.lower() not in (".parquet", ".csv"):
        return []
    numbered = re.compile(rf"{re.escape(path.stem)}-(\d{{4,}}){re.escape(path.suffix)}")
    found = {int(match[1]) for other in path.parent.iterdir() if (match := numbered.fullmatch(other.name))}
    # A number with no leading zero may be a year in somebody's own file, unless the parts lead up to it.
    parts = {number for number in found if 1 < number < 1000}
    following = 1000
    while following in found and following - 1 in parts:
        parts.add(following)
        following += 1
    return [_part_path(path, number) for number in sorted(parts)]


def _how_to_start_again(progress_file: Path, path: Path) -> str:
    later = " and move or delete the export's numbered files" * bool(_later_parts(path))
    return f"To export everything again, delete {progress_file}{later}"


def _refuse_to_spoil_earlier_export(progress_file: Path, path: Path, *, continues: bool) -> None:
    """Raise InputError if this run would overwrite a continued export, or repeat the turns in its later files."""
    if progress_file.exists():
        if not continues:
            raise InputError(
                f"{path} is being continued, and this run would overwrite it. Add --continue, or choose another "
                f"--out. {_how_to_start_again(progress_file, path)}"
            )
    elif later := _later_parts(path):
        names = later[0].name if len(later) == 1 else f"{later[0].name} to {later[-1].name}"
        raise InputError(
            f"an earlier export to {path} left {names}, whose turns this run would write again. Move or delete "
            "what it left, or choose another --out"
        )


def _read_progress(progress_file: Path, path: Path, filters: str) -> ExportProgress:
    if not progress_file.exists():
        return ExportProgress()
    start_again = _how_to_start_again(progress_file, path)
    try:
        progress = ExportProgress.model_validate_json(progress_file.read_bytes())
    except ValidationError:
        raise InputError(f"{progress_file} is damaged. {start_again}") from None
    if progress.filters != filters:
        raise InputError(f"the last run had other filters or another store. {start_again}")
    latest = _part_path(path, progress.part)
    if not latest.exists():
        # A loader has taken the file away, so new turns start a new one.
        progress.size = 0
    elif latest.stat().st_size < progress.size:
        raise InputError(f"{latest} is shorter than the last run left it. {start_again}")
    return progress


def _new_rows(
    monitor: Monitor, wanted: TurnFilter, before: ExportProgress, after: ExportProgress, result: ExportResult
) -> Iterator[list[dict[str, Any]]]:
    """Yield batches of the turns that are ready and not yet exported, counting them in `result`."""
    position = None
    while True:
        # One short transaction for each batch, so that a long export does not hold back the database's clean-up.
        with monitor.store.read() as db:
            if not (page := turn_lists.page(db, wanted, after=position, limit=BATCH)):
                return
            new = (
                turn for turn in page if before.last_trace < turn.pk <= after.last_trace or turn.pk in before.waiting
            )
            records = turn_records(db, [turn for turn in new if turn.pk not in after.waiting])
        position = (page[-1].time, page[-1].pk)
        result.written += len(records)
        if records:
            yield list(map(flat_row, records))
