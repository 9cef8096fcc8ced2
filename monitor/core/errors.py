"""Errors that users read. Their messages never quote conversation text."""

from pydantic import ValidationError


class InputError(Exception):
    """Bad usage, configuration or input: exit code 2, or HTTP 400."""


class TooLargeError(InputError):
    """Input past a stated limit: HTTP 413."""


class UnknownNameError(InputError):
    """Nothing that the caller may see has that name: HTTP 404."""


class UnavailableError(Exception):
    """A temporary fault, so that trying again may succeed: exit code 1, or HTTP 503."""


def key_path(location: tuple[int | str, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def explain(error: ValidationError) -> str:
    """Name the first wrong field and what it should be, without its value."""
    first = error.errors(include_input=False, include_url=False)[0]
    message = first["msg"].removeprefix("Value error, ")
    return f"{key_path(first['loc'])}: {message}" if first["loc"] else message
