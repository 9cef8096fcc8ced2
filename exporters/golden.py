"""The golden file: cases as JSON Lines."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from exporters.case import Case


class GoldenFileError(ValueError):
    """The file has a line that is not a case."""


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        if line.strip():
            try:
                cases.append(Case.model_validate_json(line))
            except ValidationError as error:
                raise GoldenFileError(f"{path}, line {number}: {error.errors()[0]['msg']}") from None
    return cases


def append_cases(path: Path, cases: Iterable[Case]) -> None:
    """Add cases, leaving the lines already there as they are."""
    before = path.read_bytes() if path.exists() else b""
    lines = "".join(case.model_dump_json(exclude_unset=True, exclude_none=True) + "\n" for case in cases).encode()
    with path.open("ab") as file:
        file.write(b"\n" + lines if lines and before and not before.endswith(b"\n") else lines)
