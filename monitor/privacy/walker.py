"""Visits the strings of a JSON value, each with what its field's name says about it."""

from collections.abc import Callable, Mapping
from typing import Any

from monitor.privacy.cache import WordMemo
from monitor.privacy.fields import INHERITED, LABEL, TEXT, field_of_name

Source = tuple[str, str]
"""A text as it came, and its field."""
Changes = Mapping[str | None, Mapping[str, str]]
"""For each text that changes, what it becomes in each field."""

SMALLEST_TELLING_NUMBER = 10**9
"""A number below this is personal only if its field's name says so."""


class Walker:
    """Collects a value's texts in one pass, and replaces some of them in another. Most values need only the first."""

    def __init__(self, field_of: Callable[[str], str], is_plain_key: Callable[[str], bool]) -> None:
        """`is_plain_key` says that a key holds nothing that is, or could turn out to be, personal."""

        def fixed_field(key: str) -> str | None:
            field = field_of(key)
            return field if field != INHERITED and key != "name" and is_plain_key(key) else None

        self._field_of = field_of
        # Nearly every key is plain and always means the same, which makes it one look-up.
        self._fixed_fields = WordMemo(fixed_field)

    def collect(self, value: Any, sources: set[Source], field: str = TEXT) -> None:
        """Add to `sources` every string, telling number and doubtful key of a value."""
        if isinstance(value, dict):
            fixed, add = self._fixed_fields, sources.add
            for key, item in value.items():
                if (own := fixed[key]) is None:
                    add((key, LABEL))
                    own = self._field_in(value, key, field)
                if type(item) is str:
                    add((item, own))
                elif item is not None:
                    self.collect(item, sources, own)
        elif isinstance(value, str):
            sources.add((value, field))
        elif isinstance(value, list | tuple):
            for item in value:
                if item and type(item) is str:
                    sources.add((item, field))
                elif item:
                    self.collect(item, sources, field)
        elif digits := _telling_digits(value, field):
            sources.add((digits, field))

    def replaced(self, value: Any, changes: Changes, field: str = TEXT) -> Any:
        """Return a copy of a value with the changes made."""
        if isinstance(value, dict):
            if not changes.keys().isdisjoint(value):
                return self._with_keys_replaced(value, changes, field)
            result, fixed = value.copy(), self._fixed_fields
            for key, item in value.items():
                if type(item) is str:
                    if item in changes:
                        result[key] = changes[item].get(fixed[key] or self._field_in(value, key, field), item)
                elif item is not None:
                    result[key] = self.replaced(item, changes, fixed[key] or self._field_in(value, key, field))
            return result
        if isinstance(value, list | tuple):
            return [self.replaced(item, changes, field) if item is not None else None for item in value]
        text = value if isinstance(value, str) else _telling_digits(value, field)
        return changes[text].get(field, value) if text in changes else value

    def _with_keys_replaced(self, value: dict[str, Any], changes: Changes, field: str) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, item in value.items():
            name = changes[key].get(LABEL, key) if key in changes else key
            own = self._field_in(value, key, field)
            result[f"{name} {len(result)}" if name in result else name] = self.replaced(item, changes, own)
        return result

    def _field_in(self, holder: dict[str, Any], key: str, enclosing: str) -> str:
        if key == "name":
            return field_of_name(str(holder[key]), holder, enclosing)
        own = self._field_of(key)
        return enclosing if own == INHERITED else own


def _telling_digits(value: Any, field: str) -> str | None:
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return str(int(value)) if is_whole and (value >= SMALLEST_TELLING_NUMBER or field.isupper()) else None
