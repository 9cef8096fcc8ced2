"""Matches a file's columns, or keys, to the fields of a record."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from monitor.core.errors import InputError

NOT_A_LETTER = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """Return one spelling for `Session ID`, `sessionId` and `session_id`."""
    return NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


class Columns:
    """Matches a file's column names to fields."""

    def __init__(self, other_names: Mapping[str, Sequence[str]], mapped: Mapping[str, str] | None = None) -> None:
        """Set up the matching.

        `other_names` gives each field's other names, best first. `mapped` is the user's choice.

        A column serves one field: the first that wants it. A mapped name may be a path, as in `request.text`.
        """
        self._mapped = dict(mapped or {})
        self.is_mapped = bool(mapped)
        self._names = {
            field: [plain(name) for name in (field, *names)]
            for field, names in other_names.items()
            if field not in self._mapped
        }
        self._known = {name for names in self._names.values() for name in names} | {*map(plain, self._mapped.values())}
        self._plan = lru_cache(maxsize=256)(self._make_plan)

    def pick(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """Return the record under the fields' own names, without nulls and unknown columns."""
        found = {field: _at(record, path) for field, path in self._plan(tuple(record)).items()}
        return {field: value for field, value in found.items() if value is not None}

    def values_of(self, record: Mapping[str, Any], fields: Iterable[str]) -> list[Any]:
        """Return the values of those of these fields that the record has a column for."""
        plan = self._plan(tuple(record))
        return [_at(record, plan[field]) for field in fields if field in plan]

    def fields_in(self, names: Iterable[str]) -> set[str]:
        """Return the fields that these columns give."""
        return set(self._plan(tuple(names)))

    def unused(self, names: Iterable[str]) -> list[str]:
        """Return the columns that give no field."""
        names = tuple(names)
        used = {path[0] for path in self._plan(names).values()}
        return [name for name in names if name not in used]

    def count_known(self, names: Iterable[str]) -> int:
        """Count the names that stand for a field."""
        return len(self._known.intersection(map(plain, names)))

    def check_header(self, names: Sequence[str]) -> None:
        """Raise InputError if a header has no known column, lacks a mapped one, or has one twice."""
        plan = self._plan(tuple(names))
        for field, column in self._mapped.items():
            if field not in plan:
                raise InputError(f"--map {field}={column}: the header has no column '{column}'")
        if not plan:
            some = ", ".join(list(self._names)[:4])
            raise InputError(f"found neither JSON nor a header row with known columns, such as {some}")
        spellings = [plain(name) for name in names]
        for column, *_ in plan.values():
            if spellings.count(plain(column)) > 1:
                raise InputError(f"the header has two columns named '{column}'; rename one")

    def _make_plan(self, keys: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        present = {plain(key): key for key in reversed(keys)}
        plan: dict[str, tuple[str, ...]] = {}
        for field, column in self._mapped.items():
            first, *inner = column.split(".")
            if plain(column) in present:
                plan[field] = (column if column in keys else present[plain(column)],)
            elif plain(first) in present:
                plan[field] = (present[plain(first)], *inner)
        taken = {path[0] for path in plan.values() if len(path) == 1}
        free = {name: key for name, key in present.items() if key not in taken}
        for field, names in self._names.items():
            if name := next((name for name in names if name in free), None):
                plan[field] = (free.pop(name),)
        return plan


def _at(value: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value
