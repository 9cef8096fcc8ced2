"""Turns errors in the golden file into errors that commands and jobs report as bad input."""

from collections.abc import Iterator
from contextlib import contextmanager

from exporters.golden import GoldenFileError
from monitor.core.errors import InputError


@contextmanager
def as_input() -> Iterator[None]:
    """Report a fault in the golden file as bad input, with exit code 2."""
    try:
        yield
    except GoldenFileError as error:
        raise InputError(str(error)) from None
