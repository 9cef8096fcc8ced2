"""Checks the names of accounts, tokens and projects."""

import re
import unicodedata
from collections.abc import Sequence

from monitor.core.errors import InputError

LONGEST_NAME, LONGEST_PROJECT_NAME = 80, 500
# No brackets, so that no account can be called "kim (unverified)", and no slash, so that a name fits in a path.
NAME = re.compile(r"\w[\w .@+'\u2019-]*")


def checked_name(name: str) -> str:
    """Return the name of a new account or token as it is stored. Raises InputError."""
    name = unicodedata.normalize("NFKC", name).strip()
    if len(name) > LONGEST_NAME or not NAME.fullmatch(name):
        raise InputError(f"name: expected up to {LONGEST_NAME} letters, digits, spaces and . _ @ + ' -")
    return name


def checked_projects(projects: Sequence[str] | None) -> list[str] | None:
    """Return project names sorted and without repeats, or None for all projects. Raises InputError."""
    if projects is None:
        return None
    names = sorted({name.strip() for name in projects})
    if not names or not all(name and name.isprintable() and len(name) <= LONGEST_PROJECT_NAME for name in names):
        raise InputError("projects: expected one or more project names; leave it out for all projects")
    return names
