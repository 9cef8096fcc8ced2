"""The golden file: cases as JSON Lines, which people also edit by hand."""

import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from exporters.case import Case, field_name

BOM = b"\xef\xbb\xbf"
LOCK_WAIT_SECONDS = 300
JSON_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*+"|[\[\]{}:,]|[^\s"\[\]{}:,]+')
# Other programs end a line at these, though JSON allows them in a string.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class GoldenFileError(ValueError):
    """The file cannot be read or written, or has a line that is not a case."""


@dataclass(frozen=True, slots=True)
class _Line:
    raw: bytes
    case: Case | None


def read_cases(path: str | os.PathLike[str]) -> list[Case]:
    """Read a golden file, and return its cases in order.

    Args:
        path: A JSON Lines file in UTF-8. Blank lines are skipped.

    Raises:
        GoldenFileError: The file cannot be read, or has a broken line, whose number the message gives.
    """
    return [line.case for line in _read(Path(path)) if line.case]


def as_line(case: Case) -> bytes:
    """Return `case` as one line of a golden file, without the line ending."""
    return json.dumps(case.record(), ensure_ascii=False).translate(LINE_BREAKS).encode()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers from the golden file at `path`. One thread may nest it."""
    real = path.resolve()
    try:
        with FileLock(real.with_name(f".{real.name}.lock"), timeout=LOCK_WAIT_SECONDS, is_singleton=True):
            yield
    except Timeout:
        raise GoldenFileError(f"{path}: another process is still writing it") from None
    except OSError as error:
        raise GoldenFileError(f"{path}: {error.strerror}") from None


def append_cases(path: Path, cases: Iterable[Case]) -> int:
    """Add to the golden file at `path` those of `cases` whose ids are new, and return their number.

    The lines that are there stay as they are.
    """
    with locked(path):
        lines = _read(path) if path.exists() else []
        ids = {line.case.id for line in lines if line.case}
        new = [as_line(case) for case in cases if case.id not in ids]
        if new or not path.exists():
            before = b"".join(line.raw for line in lines)
            ending = b"\r\n" if lines and lines[0].raw.endswith(b"\r\n") else b"\n"
            gap = ending if before.removeprefix(BOM) and not before.endswith((b"\n", b"\r")) else b""
            replace_file(path, before + gap + b"".join(line + ending for line in new))
        return len(new)


def remove_cases_from(path: Path, *, turns: Collection[tuple[str, str]], dry_run: bool = False) -> list[Case]:
    """Remove the cases that were harvested from certain turns, and return them.

    Args:
        path: The golden file.
        turns: Each turn's project and id.
        dry_run: Only return the cases.
    """

    def is_theirs(case: Case) -> bool:
        return (str(case.metadata.get("project")), str(case.metadata.get("turn_id"))) in turns

    if dry_run:
        return list(filter(is_theirs, read_cases(path)))
    return _rewrite(path, is_theirs, lambda raw: BOM if raw.startswith(BOM) else b"")


def promote_cases(path: Path, ids: Collection[str]) -> list[Case]:
    """Set `known_failure` to false on the cases with these `ids` in the file at `path`, and return them.

    No other byte of the file changes.
    """
    return _rewrite(path, lambda case: case.known_failure and case.id in ids, _promoted)


def replace_file(path: Path, content: bytes) -> None:
    """Write `content` to `path` atomically: a reader, or a crash, finds the old content or the new, whole.

    For a file that has other writers, call it under `locked`.
    """
    real = path.resolve()
    draft = real.with_name(f".{real.name}.new")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


def _rewrite(path: Path, chosen: Callable[[Case], bool], change: Callable[[bytes], bytes]) -> list[Case]:
    with locked(path):
        lines = _read(path)
        cases = [line.case for line in lines if line.case and chosen(line.case)]
        if cases:
            content = (change(line.raw) if line.case and chosen(line.case) else line.raw for line in lines)
            replace_file(path, b"".join(content))
        return cases


def _promoted(raw: bytes) -> bytes:
    tokens, depth = list(JSON_TOKEN.finditer(raw)), 0
    for key, colon, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        depth += (key[0] in b"[{") - (key[0] in b"]}")
        if depth == 1 and colon[0] == b":" and field_name(json.loads(key[0])) == "known_failure":
            return raw[: value.start()] + b"false" + raw[value.end() :]
    return raw


def _read(path: Path) -> list[_Line]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise GoldenFileError(f"{path}: {error.strerror}") from None
    lines, line_of = [], dict[str, int]()
    for number, raw in enumerate(content.splitlines(keepends=True), 1):
        try:
            case = _parse(raw)
            if case and line_of.setdefault(case.id, number) != number:
                raise ValueError(f"the id '{case.id}' is already used on line {line_of[case.id]}")
        except ValueError as error:
            raise GoldenFileError(f"{path}, line {number}: {error}") from None
        lines.append(_Line(raw, case))
    return lines


def _parse(raw: bytes) -> Case | None:
    try:
        text = raw.decode("utf-8-sig").strip()
        return Case.model_validate_json(text) if text else None
    except UnicodeDecodeError:
        raise ValueError("not UTF-8; save the file as UTF-8") from None
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = first["msg"].removeprefix("Value error, ").replace("line 1 column", "column")
        if not first["loc"] and first["type"] != "value_error":
            raise ValueError(f"{problem}. Each line must be one whole JSON object") from None
        raise ValueError(": ".join(filter(None, [".".join(map(str, first["loc"])), problem]))) from None
