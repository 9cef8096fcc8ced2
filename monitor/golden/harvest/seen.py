"""The record, beside the golden file, of every case that has been in it. It holds hashes, and no text.

A case that is in the record and no longer in the file was removed on purpose, and stays out.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from exporters.golden import GoldenFileError, replace_file
from judges.turn import Value
from monitor.golden.harvest.groups import KnownCase, Problem, fingerprint, same_failure


class SeenCase(Value):
    """One line of the `.seen` file: a case's id, and hashes of its request and failure."""

    id: str
    request: str
    failure: str = ""

    @classmethod
    def of(cls, case: KnownCase) -> "SeenCase":
        """Return the line for a case."""
        return cls(id=case.id, request=fingerprint(case.wording), failure=_hashed(case.failure))


class SeenCases:
    """The lines of a `.seen` file, indexed."""

    def __init__(self, entries: Iterable[SeenCase]) -> None:
        self.ids: set[str] = set()
        self._failures: dict[str, list[str]] = {}
        for entry in entries:
            self.ids.add(entry.id)
            self._failures.setdefault(entry.request, []).append(entry.failure)

    def holds(self, problem: Problem) -> bool:
        """Return whether a case for this problem has ever been in the golden file."""
        if not self._failures:
            return False
        wordings = {problem.wording, *(occurrence.wording for occurrence in problem.occurrences)}
        failures = (failure for wording in wordings for failure in self._failures.get(fingerprint(wording), ()))
        return any(same_failure(failure, _hashed(problem.failure)) for failure in failures)


def _hashed(failure: str) -> str:
    return failure and fingerprint((failure,))


def seen_path(golden: Path) -> Path:
    """Return the path of a golden file's `.seen` file."""
    return golden.with_name(f"{golden.name}.seen")


def read_seen(golden: Path) -> list[SeenCase]:
    """Read a golden file's `.seen` file. It counts for nothing once the golden file itself is deleted."""
    path, entries = seen_path(golden), []
    if not (golden.exists() and path.exists()):
        return []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        try:
            entries += [SeenCase.model_validate_json(line)] if line.strip() else []
        except ValidationError:
            raise GoldenFileError(f"{path}, line {number}: not a record of a case; mend or delete the line") from None
    return entries


def write_seen(golden: Path, entries: Iterable[SeenCase]) -> None:
    """Replace a golden file's `.seen` file, leaving out repeated entries."""
    lines = dict.fromkeys(entry.model_dump_json(exclude_defaults=True) + "\n" for entry in entries)
    if lines or seen_path(golden).exists():
        replace_file(seen_path(golden), "".join(lines).encode())
