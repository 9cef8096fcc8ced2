"""Values that a file spells as text: numbers, lists and JSON."""

import re
from ast import literal_eval
from json import dumps
from typing import Any

from monitor.core.errors import InputError
from monitor.core.json_values import parse_json

NOTHING = {"", "-", "n/a", "na", "#n/a", "nan", "null", "none"}
TRUTH = {"true": True, "false": False, "истина": True, "ложь": False, "істина": True, "хибність": False}
DECIMAL = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]+)?")
GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*")
SPACES = re.compile(r"[\s'’]")
BETWEEN_NAMES = re.compile(r"[,;|\n]")
MAX_PYTHON_LITERAL = 2**20


def is_nothing(value: Any) -> bool:
    """Return whether a cell is blank, or holds a word for that such as `N/A`."""
    return isinstance(value, str) and value.strip().lower() in NOTHING


def count(field: str, text: str) -> str:
    """Normalise a whole number, in which `1,234` and `1.234` can only be thousands."""
    digits = SPACES.sub("", text)
    return re.sub("[.,]", "", digits) if GROUPED.fullmatch(digits) else amount(field, text)


def amount(field: str, text: str, decimal: str = ".") -> str:
    """Normalise a number. `decimal` is the file's usual mark; the other one, before three digits, is refused."""
    digits = SPACES.sub("", text).strip("$")
    marks = re.findall("[.,]", digits)
    if len(set(marks)) == 2:
        return digits.replace(marks[0], "").replace(",", ".")
    if len(marks) > 1 and GROUPED.fullmatch(digits):
        return digits.replace(marks[0], "")
    if marks != [decimal] and GROUPED.fullmatch(digits):
        mark = "comma" if marks == [","] else "point"
        raise InputError(f"{field}: the {mark} could mark thousands or decimals; write it as 1234 or 1{decimal}234")
    return digits.replace(",", ".")


def names(field: str, text: str) -> Any:
    """Read a list of names, from JSON or from text with separators."""
    if text.lstrip().startswith("["):
        return structure(field, text)
    return [name.strip() for name in BETWEEN_NAMES.split(text) if name.strip()]


def structure(field: str, text: str) -> Any:
    """Read JSON, or a list or dictionary as pandas prints one into a cell. Other text stays as it is."""
    if text.lstrip()[:1] not in ("[", "{"):
        return text
    try:
        return parse_json(text)
    except InputError as error:
        try:
            return parse_json(dumps(literal_eval(text[:MAX_PYTHON_LITERAL])))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(f"{field}: {error}") from None


def passages(field: str, text: str) -> Any:
    """Read a list of documents, or the text of one, which may well start with `[1]`."""
    try:
        return structure(field, text)
    except InputError:
        return text


def score(value: Any) -> Any:
    """Read a feedback value as a number or a truth value where it spells one."""
    if not isinstance(value, str):
        return value
    return float(value.replace(",", ".")) if DECIMAL.fullmatch(value) else TRUTH.get(value.lower(), value)
