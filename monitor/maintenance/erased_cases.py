"""The golden cases that came from erased turns."""

from pathlib import Path

from exporters.case import Case
from exporters.golden import GoldenFileError, read_cases, remove_cases_from
from monitor.config import Config
from monitor.core.errors import InputError
from monitor.ingest.tombstones import tombstone
from monitor.runtime.context import Monitor
from monitor.store import people


def usual_golden_file(config: Config) -> Path | None:
    """Return the scheduled harvest's file, or else `golden.jsonl`, if it exists."""
    path = config.harvest.schedule.out if config.harvest.schedule else Path("golden.jsonl")
    return path if path.is_file() else None


def erased_cases(monitor: Monitor, path: Path, *, remove: bool) -> list[Case]:
    """Return a golden file's cases that came from erased turns, and with `remove` take them out of it.

    Tombstones identify them, so a file can be cleaned at any time after the store.
    """
    try:
        origins = {(str(case.metadata.get("project")), str(case.metadata.get("turn_id"))) for case in read_cases(path)}
        marks = {tombstone(monitor.key, project, "turn", id_): (project, id_) for project, id_ in origins}
        with monitor.store.read() as db:
            erased = {marks[mark] for mark in people.find_tombstones(db, marks)}
        return remove_cases_from(path, turns=erased, dry_run=not remove)
    except GoldenFileError as error:
        raise InputError(f"{error}. The store is erased; mend the file, and run this again") from None
