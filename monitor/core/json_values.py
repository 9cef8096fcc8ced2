"""Parses JSON from outside into values that both SQLite and PostgreSQL can store."""

import json
import re
from math import isfinite
from typing import Any

from monitor.core.errors import InputError

MAX_DEPTH = 64
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and halves of surrogate pairs, which UTF-8 cannot hold."""
    return text if text.isascii() and "\0" not in text else UNSTORABLE.sub("\ufffd", text)


def parse_json(data: bytes | str, max_depth: int = MAX_DEPTH) -> Any:
    """Parse JSON into values that both databases can store. Raises InputError."""
    try:
        return _storable_value(json.loads(data), max_depth)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg} at character {error.pos + 1}") from None
    except RecursionError:
        raise InputError(f"JSON may be nested {max_depth} deep at most") from None
    except ValueError:
        raise InputError("not valid JSON in UTF-8") from None


def parse_nested_json(value: Any) -> Any:
    """Return the object, array or string that a string holds as JSON. Anything else is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return parse_json(value)
        except InputError:
            pass
    return value


def number_of(value: Any) -> float | None:
    """Return a value as a finite number, also from a string, or None."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except ValueError:
        return None
    return number if isfinite(number) else None


def id_of(value: Any) -> str | None:
    """Return an id as text, or None. Applications give ids as strings or numbers."""
    return str(value) if type(value) in (str, int, float) and value != "" else None


def _storable_value(value: Any, room: int) -> Any:
    """Apply `storable` to every string in a JSON value, changing containers in place. `room` is the depth allowed."""
    kind = type(value)
    if kind is dict or kind is list:
        if not room:
            raise RecursionError
        if kind is dict and storable(keys := "".join(value)) != keys:
            value = {storable(key): item for key, item in value.items()}
        for key, item in value.items() if kind is dict else enumerate(value):
            if type(item) is not str or not item.isascii() or "\0" in item:
                value[key] = _storable_value(item, room - 1)
        return value
    if kind is str:
        return storable(value)
    is_out_of_range = (kind is int and abs(value) >= 2**63) or (kind is float and not isfinite(value))
    return str(value) if is_out_of_range else value
