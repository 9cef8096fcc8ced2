"""Finds the code check that a configuration names: a built-in one, or a user's own function."""

import inspect
from pathlib import Path

from judges import Check, checks
from monitor.config.section import suggest
from monitor.config.user_code import load_module


def find_check(source: str, folder: Path) -> Check:
    """Raises ValueError with the fix."""
    place, _, name = source.rpartition(":")
    if not place:
        if name not in checks.__all__:
            own = "Name your own as 'file.py:function'."
            raise ValueError(f"unknown check '{name}'. {suggest(name, checks.__all__)} {own}")
        built_in: Check = getattr(checks, name)
        return built_in
    try:
        found = getattr(load_module(place, folder), name, None)
    except Exception as error:
        raise ValueError(f"check: cannot load {place}: {type(error).__name__}: {error}") from None
    function = found.function if isinstance(found, Check) else found
    if not inspect.isfunction(function):
        raise ValueError(f"check: {place} has no function '{name}'")
    if inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
        raise ValueError(f"check: {name} must be a plain function, not async, that takes the turn")
    return found if isinstance(found, Check) else Check(function)
